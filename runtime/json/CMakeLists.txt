hetra_add_part(hetra_json json_reader.cpp)
target_include_directories(hetra_json PUBLIC .)
target_link_libraries(hetra_json PUBLIC nlohmann_json::nlohmann_json)
