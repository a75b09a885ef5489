# On their own: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX, where PREFIX holds an installed Hetra.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET hetra::hetra)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "A kernel's CPU code is compiled with the program")
  project(hetra_examples CXX)
  find_package(hetra 1 REQUIRED COMPONENTS amr dense sparse)
endif()

foreach(example portable_kernel tasks cpu_variant opencl_source own_policies heat_on_ranks
                alignment image_filter kmeans molecular_dynamics lattice_boltzmann
                monte_carlo_lookup)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE hetra::hetra)
endforeach()

add_executable(sparse_product sparse_product.cpp)
target_link_libraries(sparse_product PRIVATE hetra::sparse)

add_executable(dense_solve dense_solve.cpp)
target_link_libraries(dense_solve PRIVATE hetra::dense)

add_executable(shallow_water shallow_water.cpp)
target_link_libraries(shallow_water PRIVATE hetra::amr)

# Only a program that calls OpenCL itself links it.
find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(opencl_queue opencl_queue.cpp)
  target_link_libraries(opencl_queue PRIVATE hetra::hetra OpenCL::OpenCL)
endif()

# The same goes for MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(inside_mpi inside_mpi.cpp)
  target_link_libraries(inside_mpi PRIVATE hetra::hetra MPI::MPI_CXX)
endif()

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  enable_language(CUDA)
  add_executable(cuda_variant cuda_variant.cu)
  target_link_libraries(cuda_variant PRIVATE hetra::hetra)
  set_target_properties(cuda_variant PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    # These versions do not know nvcc's flag for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
endif()
