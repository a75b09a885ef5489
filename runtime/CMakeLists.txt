# What a back end may see of the runtime.
add_library(hetra_interface INTERFACE)
target_include_directories(hetra_interface INTERFACE interface)
target_link_libraries(hetra_interface INTERFACE hetra_api)

add_subdirectory(support)
add_subdirectory(kernel)
