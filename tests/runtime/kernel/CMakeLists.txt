# Listing compile_errors.cpp shows that it compiles without a mistake.
hetra_add_test_program(kernel_test
  SOURCES compile_errors.cpp footprints_test.cpp recording_test.cpp soundness_test.cpp
  LIBRARIES hetra_compiler)
hetra_add_test(kernel COMMAND kernel_test)

function(expect_compile_error name mistake message)
  hetra_add_test(kernel.compile_error.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DMISTAKE=${mistake}
            -I${PROJECT_SOURCE_DIR}/api ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors.cpp)
  set_tests_properties(kernel.compile_error.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "error: [^\n]*${message}")
endfunction()

expect_compile_error(if 1 "write k::when")
expect_compile_error(conditional 2 "k::when or k::select")
expect_compile_error(and 3 "write k::all")
expect_compile_error(or 4 "write k::any")
expect_compile_error(conversion 5 "declare it `auto`")
expect_compile_error(plain_variable 6 "k::var")
expect_compile_error(one_index 7 "as a.i, j.")
expect_compile_error(temporary_source 8 "give it a name first")
