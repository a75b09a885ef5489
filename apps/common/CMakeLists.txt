add_library(hetra_apps_common STATIC available_memory.cpp together.cpp)
set_target_properties(hetra_apps_common PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(hetra_apps_common PUBLIC .)
target_link_libraries(hetra_apps_common PUBLIC hetra::hetra PRIVATE fmt::fmt)
