hetra_add_app(roofline probes.cpp rooflines.cpp)
target_link_libraries(hetra_roofline PRIVATE nlohmann_json::nlohmann_json)
# ISO C++ mode leaves it to a flag whether a * b + c is one instruction.
target_compile_options(hetra_roofline PRIVATE -ffp-contract=fast)
hetra_optimise(2 hetra_roofline)
