hetra_add_part(hetra_cuda
  copy.cpp cuda_device.cpp discover.cpp driver.cpp stream.cpp linker.cpp memory_pool.cpp nvrtc.cpp
  graphs.cpp program.cpp staging.cpp queue.cpp)
target_include_directories(hetra_cuda PUBLIC ..)
target_include_directories(hetra_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(hetra_cuda PUBLIC hetra_interface PRIVATE hetra_codegen hetra_device_common)
target_compile_definitions(hetra_cuda PRIVATE HETRA_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
