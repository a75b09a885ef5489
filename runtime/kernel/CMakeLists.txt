hetra_add_part(hetra_kernel record.cpp recorder.cpp simplify.cpp)
target_include_directories(hetra_kernel PUBLIC ..)
target_link_libraries(hetra_kernel PUBLIC hetra_interface)
