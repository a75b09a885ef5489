# It runs on the devices that the HETRA_* variables name.
hetra_add_test_program(dense_test
  SOURCES cuda_module_test.cpp elements_test.cpp factorisations_test.cpp failures_test.cpp
  LIBRARIES hetra::dense ${CMAKE_DL_LIBS})

# Tasks this small would all stay on the CPU, so --shuffle places them at random.
hetra_add_test(dense.cpu COMMAND dense_test ENVIRONMENT HETRA_DEVICES=cpu)
hetra_add_test(dense.checked COMMAND dense_test
  ENVIRONMENT HETRA_DEVICES=cpu HETRA_CHECK=1 HETRA_SHUFFLE=1)
hetra_add_test(dense.simulated COMMAND dense_test
  ENVIRONMENT HETRA_SIMULATE=workstation HETRA_DEVICE_MEMORY=64K HETRA_SHUFFLE=2)
if(TARGET hetra_dense_opencl)
  hetra_add_test(dense.cpu_opencl COMMAND dense_test ~[float]~[.]
    ENVIRONMENT HETRA_DEVICES=cpu,opencl HETRA_SHUFFLE=3)
endif()
if(TARGET hetra_dense_cuda)
  add_dependencies(dense_test cuda_double)
  hetra_add_test(dense.cuda_module COMMAND dense_test [cuda_module]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(dense.cuda_double COMMAND dense_test
    ENVIRONMENT HETRA_DEVICES=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(dense.cpu_cuda_double COMMAND dense_test ENVIRONMENT HETRA_DEVICES=cpu,cuda
    HETRA_DEVICE_MEMORY=2M HETRA_SHUFFLE=4 ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(dense.cuda COMMAND dense_test ENVIRONMENT HETRA_DEVICES=cuda LABELS gpu)
  hetra_add_test(dense.cpu_cuda COMMAND dense_test
    ENVIRONMENT HETRA_DEVICES=cpu,cuda HETRA_DEVICE_MEMORY=2M HETRA_SHUFFLE=4 LABELS gpu)
endif()

hetra_add_test_program(dense_model_test SOURCES model_test.cpp rooflines_test.cpp
  LIBRARIES hetra_dense_runs hetra::roofline)
hetra_add_test(dense.model COMMAND dense_model_test)
