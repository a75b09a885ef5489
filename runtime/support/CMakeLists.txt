hetra_add_part(hetra_support file.cpp)
