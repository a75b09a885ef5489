add_subdirectory(amr)
add_subdirectory(dense)
add_subdirectory(kernels)
add_subdirectory(lapack)
add_subdirectory(sparse)

hetra_add_test_program(apps_ranks_test
  SOURCES c_solvers_test.cpp loading_on_ranks_test.cpp ranks_test.cpp solvers_on_ranks_test.cpp
          writing_on_ranks_test.cpp
  LIBRARIES hetra::dense hetra::sparse hetra_amr_runs hetra_apps_common)
target_compile_definitions(apps_ranks_test PRIVATE
  HETRA_TEST_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
foreach(ranks 1 2 3 4)
  hetra_add_mpi_test(apps.mpi${ranks} ${ranks} COMMAND apps_ranks_test ENVIRONMENT HETRA_DEVICES=cpu)
endforeach()
if(HETRA_WITH_FORTRAN)
  add_executable(fortran_test fortran_test.f90)
  set_target_properties(fortran_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/tests)
  target_link_libraries(fortran_test PRIVATE hetra::fortran)
  hetra_add_test(apps.fortran COMMAND fortran_test)
endif()
if(HETRA_WITH_CUDA)
  add_dependencies(apps_ranks_test cuda_double)
  hetra_add_mpi_test(apps.mpi2_cuda_double 2 COMMAND apps_ranks_test [grid]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT} HETRA_DEVICES=cuda)
endif()
if(HETRA_WITH_OPENCL)
  hetra_add_mpi_test(apps.mpi2_opencl 2 COMMAND apps_ranks_test [devices]
    ENVIRONMENT HETRA_DEVICES=cpu,opencl HETRA_SPLIT=static:1,1)
endif()
