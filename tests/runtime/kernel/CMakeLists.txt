hetra_add_test_program(kernel_test
  SOURCES footprints_test.cpp recording_test.cpp soundness_test.cpp
  LIBRARIES hetra_compiler)
hetra_add_test(kernel COMMAND kernel_test)

# This shows that it compiles without a mistake.
add_library(kernel_without_mistake OBJECT compile_errors.cpp)
target_link_libraries(kernel_without_mistake PRIVATE hetra_api)
target_compile_options(kernel_without_mistake PRIVATE -O0)

find_program(HETRA_CLANG NAMES clang++-22 clang++)
# With ALSO_CLANG, that compiler is tried too.
function(expect_compile_error name mistake message)
  set(compilers ${CMAKE_CXX_COMPILER})
  if(HETRA_CLANG AND ARGN STREQUAL ALSO_CLANG)
    list(APPEND compilers ${HETRA_CLANG})
  endif()
  list(JOIN compilers , compilers)
  hetra_add_test(kernel.compile_error.${name}
    COMMAND ${CMAKE_COMMAND} -DCOMPILERS=${compilers} -DMISTAKE=${mistake} -DMESSAGE=${message}
            -DAPI=${PROJECT_SOURCE_DIR}/api -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_error.cmake)
endfunction()

expect_compile_error(if 1 "write k::when")
expect_compile_error(conditional 2 "k::when or k::select")
expect_compile_error(and 3 "write k::all")
expect_compile_error(or 4 "write k::any")
expect_compile_error(conversion 5 "declare it `auto`")
expect_compile_error(plain_variable 6 "k::var")
expect_compile_error(few_indices 7 "an integer for each dimension" ALSO_CLANG)
expect_compile_error(temporary_source 8 "give it a name first")
expect_compile_error(many_indices 9 "an integer for each dimension")
expect_compile_error(input_assigned 10 "pass the buffer as out" ALSO_CLANG)
expect_compile_error(input_updated 11 "pass the buffer as out")
expect_compile_error(std_sqrt 12 "write k::sqrt" ALSO_CLANG)
expect_compile_error(std_max_mixed 13 "write k::max" ALSO_CLANG)
expect_compile_error(std_max 14 "k::max for those of std")
expect_compile_error(plain_function 15 "functions `auto` parameters" ALSO_CLANG)
expect_compile_error(function_of_struct 16 "functions `auto` parameters")
expect_compile_error(member_order 17 "in the order")
expect_compile_error(large_array 18 "at most 2 KiB")
expect_compile_error(std_sqrt_of_index 19 "write k::sqrt")
expect_compile_error(few_arguments 20 "one for each argument" ALSO_CLANG)
expect_compile_error(range_of_other_rank 21 "each dimension of the range")
expect_compile_error(bare_buffer 22 "inside in")
