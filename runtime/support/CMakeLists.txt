hetra_add_part(hetra_support block_sums.cpp file.cpp idle_helpers.cpp instruction_set.cpp text.cpp)
target_include_directories(hetra_support PRIVATE ..)
target_link_libraries(hetra_support PRIVATE hetra_interface)
