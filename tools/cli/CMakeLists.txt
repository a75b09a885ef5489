find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(hetra_cli info.cpp kernel.cpp main.cpp models.cpp report.cpp spmv.cpp timing.cpp)
target_compile_definitions(hetra_cli PRIVATE HETRA_VERSION="${PROJECT_VERSION}")
target_link_libraries(hetra_cli PRIVATE
  hetra::sparse hetra_measure CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt)
set_target_properties(hetra_cli PROPERTIES OUTPUT_NAME hetra)
# Neither is ever hot, and optimising their libraries' headers is much of the whole build.
set_source_files_properties(main.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
