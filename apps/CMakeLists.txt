add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(sparse)
