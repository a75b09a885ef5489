# A client of a sanitized library would need the sanitizer's flags too.
if(HETRA_SANITIZE)
  return()
endif()

foreach(client examples contract languages clang manual released deb)
  hetra_add_test(package.${client}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${client}.sh
    ENVIRONMENT CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER} BUILD_DIR=${PROJECT_BINARY_DIR}
                LIBDIR=${CMAKE_INSTALL_LIBDIR} WITH_OPENCL=${HETRA_WITH_OPENCL}
                WITH_FORTRAN=${HETRA_WITH_FORTRAN} FC=${CMAKE_Fortran_COMPILER}
                ${HETRA_MPI_ENVIRONMENT}
                MPIEXEC=$<$<BOOL:${HETRA_WITH_MPI}>:${MPIEXEC_EXECUTABLE}>
                CUDA_DOUBLE=$<$<BOOL:${HETRA_WITH_CUDA}>:${PROJECT_BINARY_DIR}/lib/cuda_double>)
endforeach()
