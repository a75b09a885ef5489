hetra_add_test_program(lapack_test SOURCES lapack_test.cpp LIBRARIES hetra::lapack)
set_target_properties(lapack_test PROPERTIES ENABLE_EXPORTS ON)  # its xerbla
set(in_tiles HETRA_LAPACK_THRESHOLD=0 HETRA_LAPACK_BLOCK=16)
hetra_add_test(lapack.cpu COMMAND lapack_test ENVIRONMENT ${in_tiles} HETRA_DEVICES=cpu)
hetra_add_test(lapack.bad_option COMMAND lapack_test ENVIRONMENT ${in_tiles} HETRA_DEVICES=abacus)
hetra_add_mpi_test(lapack.mpi2 2 COMMAND lapack_test ~[fork] ENVIRONMENT ${in_tiles} HETRA_DEVICES=cpu)
if(TARGET hetra_dense_cuda)
  add_dependencies(lapack_test cuda_double)
  hetra_add_test(lapack.cuda_double COMMAND lapack_test ~[fork]
    ENVIRONMENT ${in_tiles} HETRA_DEVICES=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
endif()

find_path(HETRA_LAPACK_TESTS xlintstd PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack)
if(HETRA_LAPACK_TESTS)
  foreach(type s d c z)
    hetra_add_test(lapack.own_tests_${type} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/own_tests.sh
      $<TARGET_FILE:hetra_lapack> $<TARGET_FILE:hetra_cli> ${HETRA_LAPACK_TESTS} ${type})
  endforeach()
endif()
