hetra_add_test_program(codegen_test SOURCES source_test.cpp LIBRARIES hetra_codegen hetra_kernel)
hetra_add_test(codegen.source COMMAND codegen_test [source])

if(NOT HETRA_WITH_OPENCL)
  return()
endif()

target_sources(codegen_test PRIVATE execution_test.cpp runner.cpp)
target_link_libraries(codegen_test PRIVATE hetra_opencl)
if(HETRA_WITH_CUDA)
  target_compile_definitions(codegen_test PRIVATE HETRA_TEST_CUDA)
  target_link_libraries(codegen_test PRIVATE hetra_cuda)
endif()
hetra_add_test(codegen.execution COMMAND codegen_test ~[source] LABELS gpu)

find_program(HETRA_OCLGRIND oclgrind)
if(HETRA_OCLGRIND AND NOT HETRA_SANITIZE)
  hetra_add_test(codegen.races COMMAND ${HETRA_OCLGRIND} --data-races $<TARGET_FILE:codegen_test> [races])
  # Oclgrind reports what it finds, but leaves the exit status alone.
  set_tests_properties(codegen.races PROPERTIES FAIL_REGULAR_EXPRESSION "data race;Invalid;OCLGRIND")
endif()
