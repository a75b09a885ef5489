# Stand-ins for libcuda, NVML, NVRTC, cuBLAS and cuSOLVER, in a folder of their own. A test selects them
# by passing ${HETRA_CUDA_DOUBLE_ENVIRONMENT} as its ENVIRONMENT, and depends on the target
# cuda_double.
set(folder ${PROJECT_BINARY_DIR}/lib/cuda_double)
string(JOIN : search_path ${folder} $ENV{LD_LIBRARY_PATH})
set(HETRA_CUDA_DOUBLE_ENVIRONMENT "LD_LIBRARY_PATH=${search_path}" CACHE INTERNAL "")
file(MAKE_DIRECTORY ${folder}/kernels)

find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_program(HETRA_DOUBLE_COMPILER g++ REQUIRED)

# Every load and store of a kernel comes through here, so it is always optimised. The sanitizers
# cannot follow its fibers.
add_library(cuda_double_execution OBJECT execution/block.cpp execution/grid.cpp
  execution/host_module.cpp execution/shared_memory.cpp execution/traffic_meter.cpp)
set_target_properties(cuda_double_execution PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(cuda_double_execution PRIVATE
  -O2 -fno-sanitize=all -fno-semantic-interposition)
target_compile_definitions(cuda_double_execution PRIVATE
  HETRA_DOUBLE_COMPILER="${HETRA_DOUBLE_COMPILER}"
  HETRA_DOUBLE_HEADERS="${CMAKE_CURRENT_SOURCE_DIR}/execution"
  HETRA_DOUBLE_KERNELS="${folder}/kernels")
target_link_libraries(cuda_double_execution PUBLIC Boost::context fmt::fmt ${CMAKE_DL_LIBS})

add_custom_target(cuda_double)

# It gets the name that programs ask the loader for. NVIDIA's symbols have that as their version.
function(hetra_add_double name version)
  add_library(cuda_double_${name} SHARED ${ARGN})
  set_target_properties(cuda_double_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_include_directories(cuda_double_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(cuda_double_${name} PRIVATE -O0)
  target_link_options(cuda_double_${name} PRIVATE LINKER:--default-symver)
  add_dependencies(cuda_double cuda_double_${name})
endfunction()

hetra_add_double(cuda 1 devices.cpp image.cpp kernels.cpp machine.cpp memory.cpp streams.cpp)
target_link_libraries(cuda_double_cuda PRIVATE cuda_double_execution Threads::Threads)

hetra_add_double(nvidia-ml 1 libraries/nvml.cpp)

set(toolkit ${CUDAToolkit_VERSION_MAJOR})
hetra_add_double(nvrtc ${toolkit} libraries/nvrtc.cpp)
target_link_libraries(cuda_double_nvrtc PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(cuda_double_nvrtc PRIVATE
  HETRA_REAL_NVRTC="${CUDAToolkit_LIBRARY_DIR}/libnvrtc.so.${toolkit}"
  HETRA_REAL_NVRTC_BUILTINS="${CUDAToolkit_LIBRARY_DIR}/libnvrtc-builtins.so.${toolkit}.${CUDAToolkit_VERSION_MINOR}")

if(TARGET hetra_dense_cuda)
  math(EXPR cusolver_version "${toolkit} - 1")
  hetra_add_double(cublas ${toolkit} libraries/cublas.cpp)
  hetra_add_double(cusolver ${cusolver_version} libraries/cusolver.cpp)
  foreach(library cuda_double_cublas cuda_double_cusolver)
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/apps/dense)
    target_link_libraries(${library} PRIVATE cuda_double_cuda hetra_system_lapack)
  endforeach()
endif()
