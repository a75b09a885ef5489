hetra_add_part(hetra_codegen body.cpp call.cpp emit.cpp spelling.cpp)
target_include_directories(hetra_codegen PUBLIC include)
target_link_libraries(hetra_codegen PUBLIC hetra_interface)
