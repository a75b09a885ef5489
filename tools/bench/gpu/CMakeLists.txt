if(NOT HETRA_WITH_CUDA)
  return()
endif()

foreach(name dense kernels spmv transfers)
  add_executable(gpu_${name} ${name}.cpp)
  set_target_properties(gpu_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${bench_folder})
  target_link_libraries(gpu_${name} PRIVATE hetra_measure fmt::fmt CUDA::cudart)
endforeach()
target_link_libraries(gpu_dense PRIVATE hetra_dense_runs CUDA::cusolver)
target_link_libraries(gpu_spmv PRIVATE hetra::sparse CUDA::cusparse)
