hetra_add_part(hetra_support file.cpp instruction_set.cpp text.cpp)
target_include_directories(hetra_support PRIVATE ..)
