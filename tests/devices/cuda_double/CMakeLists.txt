# A libcuda.so.1 in a folder of its own. A test selects it by passing
# ${HETRA_CUDA_DOUBLE_ENVIRONMENT} as its ENVIRONMENT, and depends on the target cuda_double.
set(folder ${PROJECT_BINARY_DIR}/lib/cuda_double)
string(JOIN : search_path ${folder} $ENV{LD_LIBRARY_PATH})
set(HETRA_CUDA_DOUBLE_ENVIRONMENT "LD_LIBRARY_PATH=${search_path}" CACHE INTERNAL "")

add_library(cuda_double SHARED devices.cpp kernels.cpp machine.cpp memory.cpp streams.cpp)
set_target_properties(cuda_double PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
target_include_directories(cuda_double SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_features(cuda_double PRIVATE cxx_std_20)
target_compile_options(cuda_double PRIVATE -O0)
target_link_libraries(cuda_double PRIVATE Threads::Threads)
