# What the tests of every back end share. They also call the SDKs, through the back ends' tables.
add_library(device_harness STATIC harness.cpp)
target_include_directories(device_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(device_harness PRIVATE -O0)
target_link_libraries(device_harness
  PUBLIC hetra_cpu hetra_device_common hetra_codegen ${CMAKE_DL_LIBS})
set(backend_sources common_test.cpp)
if(HETRA_WITH_OPENCL)
  target_compile_definitions(device_harness PUBLIC HETRA_TEST_OPENCL)
  target_include_directories(device_harness SYSTEM PUBLIC ${HETRA_OPENCL_INCLUDE_DIR})
  target_link_libraries(device_harness PUBLIC hetra_opencl)
  list(APPEND backend_sources opencl_test.cpp)
endif()
if(HETRA_WITH_CUDA)
  target_compile_definitions(device_harness PUBLIC HETRA_TEST_CUDA)
  target_include_directories(device_harness SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(device_harness PUBLIC hetra_cuda)
  list(APPEND backend_sources cuda_double_test.cpp cuda_test.cpp)
endif()

hetra_add_test_program(device_conformance
  SOURCES conformance_copies.cpp conformance_launches.cpp LIBRARIES device_harness hetra_compiler)
hetra_add_test_program(device_backends
  SOURCES ${backend_sources} LIBRARIES device_harness hetra_compiler)

# These two have the back ends linked in, so they look for the compiler's process beside themselves.
foreach(program device_conformance device_backends)
  add_dependencies(${program} hetra_compiler_process)
endforeach()
add_custom_command(TARGET device_backends POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
  $<TARGET_FILE:hetra_compiler_process>
  $<TARGET_FILE_DIR:device_backends>/$<TARGET_FILE_NAME:hetra_compiler_process>)

hetra_add_test(devices.common COMMAND device_backends [common])
hetra_add_test(devices.cpu.conformance COMMAND device_conformance ENVIRONMENT CONFORMANCE_KIND=cpu)

# Empty files under the drivers' names hide any that are installed.
set(no_drivers ${CMAKE_CURRENT_BINARY_DIR}/no_drivers)
file(WRITE ${no_drivers}/libOpenCL.so.1 "")
file(WRITE ${no_drivers}/libcuda.so.1 "")

if(HETRA_WITH_OPENCL)
  hetra_add_test(devices.opencl.conformance COMMAND device_conformance
    ENVIRONMENT CONFORMANCE_KIND=opencl "POCL_DEVICES=pthread pthread")
  hetra_add_test(devices.opencl COMMAND device_backends [opencl])
  hetra_add_test_program(opencl_variants_test
    SOURCES opencl_variants_test.cpp LIBRARIES hetra::hetra)
  hetra_add_test(devices.opencl.variants COMMAND opencl_variants_test)
  hetra_add_test(devices.opencl.no_platform COMMAND device_backends [no_platform]
    ENVIRONMENT OCL_ICD_VENDORS=${no_drivers} OCL_ICD_FILENAMES=)
  hetra_add_test(devices.opencl.no_loader COMMAND device_backends [no_loader]
    ENVIRONMENT LD_LIBRARY_PATH=${no_drivers})
endif()

if(HETRA_WITH_CUDA)
  add_dependencies(device_conformance cuda_double)
  add_dependencies(device_backends cuda_double)
  hetra_add_test(devices.cuda.conformance COMMAND device_conformance
    ENVIRONMENT CONFORMANCE_KIND=cuda LABELS gpu)
  hetra_add_test(devices.cuda_double.conformance COMMAND device_conformance
    ENVIRONMENT CONFORMANCE_KIND=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(devices.cuda_double COMMAND device_backends [cuda_double]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(devices.cuda.no_driver COMMAND device_backends [no_driver]
    ENVIRONMENT LD_LIBRARY_PATH=${no_drivers})
endif()
