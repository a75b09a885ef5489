find_package(nlohmann_json REQUIRED)

hetra_add_test_program(cli_test SOURCES cli_test.cpp command.cpp dense_test.cpp kernel_test.cpp
  sparse_test.cpp trace_command_test.cpp
  LIBRARIES hetra_trace nlohmann_json::nlohmann_json)
add_dependencies(cli_test hetra_cli)
target_compile_definitions(cli_test PRIVATE
  HETRA_TEST_COMMAND="$<TARGET_FILE:hetra_cli>"
  HETRA_TEST_OPENCL=$<BOOL:${HETRA_WITH_OPENCL}> HETRA_TEST_CUDA=$<BOOL:${HETRA_WITH_CUDA}>)
hetra_add_test(cli COMMAND cli_test)
hetra_add_test(cli.samples COMMAND cli_test [samples])

add_subdirectory(report)
add_subdirectory(trace)

hetra_add_test_program(studies_test SOURCES studies_test.cpp LIBRARIES hetra_studies)
hetra_add_test(studies COMMAND studies_test)
