# BLA_VENDOR chooses the library. CMake's own first choice may be the slow reference.
if(NOT DEFINED BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  find_library(HETRA_OPENBLAS openblas)
  if(HETRA_OPENBLAS)
    set(BLA_VENDOR OpenBLAS)
  endif()
endif()
find_package(LAPACK REQUIRED)
add_library(hetra_system_lapack INTERFACE)
target_link_libraries(hetra_system_lapack INTERFACE ${LAPACK_LIBRARIES})

hetra_add_app(dense
  algebra.cpp checks.cpp cpu/cpu_kernels.cpp cpu/serial_blas.cpp cpu/substitution.cpp
  pivot_test.cpp products.cpp refinement.cpp small.cpp)
target_compile_options(hetra_dense PRIVATE -ffp-contract=fast)
hetra_optimise(2 hetra_dense)
set_source_files_properties(cpu/substitution.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# These only submit tasks.
add_library(hetra_dense_graphs OBJECT
  backends.cpp c_calls.cpp cholesky.cpp condition.cpp dealing.cpp graph.cpp grid_swaps.cpp
  inversion.cpp lu.cpp model.cpp qr.cpp solver.cpp solves.cpp steps.cpp strips.cpp substitutions.cpp tiling.cpp)
hetra_compile_as_app(hetra_dense_graphs)
target_link_libraries(hetra_dense_graphs PRIVATE hetra_apps_common)
hetra_optimise(1 hetra_dense_graphs)
set_target_properties(hetra_dense_graphs PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(hetra_dense PRIVATE
  hetra_dense_graphs hetra::roofline hetra_system_lapack ${CMAKE_DL_LIBS})

# A module is opened by libhetra_dense, and only for a device of its kind.
function(hetra_add_dense_module kind)
  add_library(hetra_dense_${kind} MODULE ${ARGN})
  target_include_directories(hetra_dense_${kind} PRIVATE . ${PROJECT_SOURCE_DIR}/api)
  target_link_libraries(hetra_dense_${kind} PRIVATE fmt::fmt)
  # g++ takes a source that a unity file includes for a header, and warns of its unnamed namespace.
  set_target_properties(hetra_dense_${kind} PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD OFF)
  hetra_optimise(1 hetra_dense_${kind})
  add_dependencies(hetra_dense hetra_dense_${kind})
  install(TARGETS hetra_dense_${kind} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

if(HETRA_WITH_OPENCL)
  find_package(CLBlast QUIET)
  find_package(OpenCL QUIET)
  if(CLBlast_FOUND AND OpenCL_FOUND)
    hetra_add_dense_module(opencl opencl/opencl_kernels.cpp)
    target_link_libraries(hetra_dense_opencl PRIVATE clblast OpenCL::OpenCL)
  endif()
endif()

if(HETRA_WITH_CUDA AND TARGET CUDA::cusolver)
  hetra_add_dense_module(cuda cuda/cuda_kernels.cpp cuda/elementwise.cpp)
  # NVRTC opens its built-ins by their bare name, which finds them only if they are loaded.
  target_link_libraries(hetra_dense_cuda PRIVATE
    CUDA::cublas CUDA::cusolver CUDA::nvrtc CUDA::cuda_driver
    -Wl,--push-state,--no-as-needed ${CUDAToolkit_LIBRARY_DIR}/libnvrtc-builtins.so -Wl,--pop-state)
endif()

# Matrices to factorise and the residuals of the results, for the command and the benchmarks.
add_library(hetra_dense_problems STATIC
  problems/factors.cpp problems/filling.cpp problems/residuals.cpp problems/source.cpp)
target_include_directories(hetra_dense_problems PUBLIC ..)
target_link_libraries(hetra_dense_problems
  PUBLIC hetra::dense hetra::sparse hetra_apps_common PRIVATE fmt::fmt)
hetra_optimise(2 hetra_dense_problems)
