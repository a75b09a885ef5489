# What both the recorder and the code generator do to the IR.
hetra_add_part(hetra_ir recipe.cpp simplify.cpp)
target_include_directories(hetra_ir PUBLIC .)
target_link_libraries(hetra_ir PUBLIC hetra_interface)
