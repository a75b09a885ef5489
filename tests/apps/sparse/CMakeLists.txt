hetra_add_test_program(matrices_test
  SOURCES generators_test.cpp memory_test.cpp reader_test.cpp writer_test.cpp
  LIBRARIES hetra::sparse hetra_apps_common ZLIB::ZLIB)
target_include_directories(matrices_test PRIVATE ${PROJECT_SOURCE_DIR}/apps/sparse)
hetra_add_test(matrices COMMAND matrices_test)
hetra_add_test(matrices_samples COMMAND matrices_test [samples])

# It runs on the devices that HETRA_DEVICES names.
hetra_add_test_program(spmv_test
  SOURCES solvers_test.cpp spmv_test.cpp LIBRARIES hetra::sparse ${CMAKE_DL_LIBS})
hetra_add_test_program(solvers_test SOURCES methods_test.cpp operators_test.cpp LIBRARIES hetra::sparse)
hetra_add_test(solvers.cpu COMMAND solvers_test ENVIRONMENT HETRA_DEVICES=cpu)
hetra_add_test(solvers.checked COMMAND solvers_test [devices] ENVIRONMENT HETRA_DEVICES=cpu HETRA_CHECK=1)
hetra_add_test(spmv.cpu COMMAND spmv_test ENVIRONMENT HETRA_DEVICES=cpu)
if(HETRA_WITH_OPENCL)
  hetra_add_test(spmv.opencl COMMAND spmv_test ENVIRONMENT HETRA_DEVICES=opencl)
  hetra_add_test(spmv.cpu_opencl COMMAND spmv_test ENVIRONMENT HETRA_DEVICES=cpu,opencl)
  hetra_add_test(spmv.two_opencl COMMAND spmv_test
    ENVIRONMENT HETRA_DEVICES=opencl "POCL_DEVICES=pthread pthread")
  hetra_add_test(solvers.cpu_opencl COMMAND solvers_test [devices] ENVIRONMENT HETRA_DEVICES=cpu,opencl)
  hetra_add_oclgrind_test(spmv.oclgrind spmv_test [oclgrind])
  # They then find its kernels in the cache.
  set_tests_properties(spmv.cpu_opencl spmv.two_opencl PROPERTIES DEPENDS spmv.opencl)
endif()
if(HETRA_WITH_CUDA)
  add_dependencies(spmv_test cuda_double)
  hetra_add_test(spmv.cuda_double COMMAND spmv_test
    ENVIRONMENT HETRA_DEVICES=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(spmv.cpu_cuda_double COMMAND spmv_test
    ENVIRONMENT HETRA_DEVICES=cpu,cuda:1 ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  set_tests_properties(spmv.cpu_cuda_double PROPERTIES DEPENDS spmv.cuda_double)
  add_dependencies(solvers_test cuda_double)
  hetra_add_test(solvers.cuda_double COMMAND solvers_test [devices]
    ENVIRONMENT HETRA_DEVICES=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(solvers.cpu_cuda COMMAND solvers_test ENVIRONMENT HETRA_DEVICES=cpu,cuda LABELS gpu)
  hetra_add_test(spmv.cpu_cuda COMMAND spmv_test ENVIRONMENT HETRA_DEVICES=cpu,cuda LABELS gpu)
endif()
