# Requires that MISTAKE in compile_errors.cpp gives one error, with MESSAGE, in under 30 lines.
string(REPLACE , ";" compilers ${COMPILERS})
foreach(compiler IN LISTS compilers)
  execute_process(ERROR_VARIABLE output COMMAND ${compiler} -std=c++20 -fsyntax-only
    -DMISTAKE=${MISTAKE} -I${API} ${CMAKE_CURRENT_LIST_DIR}/compile_errors.cpp)
  string(REGEX MATCHALL "error: " errors "${output}")
  string(REGEX MATCHALL "\n" lines "${output}")
  list(LENGTH errors errors)
  list(LENGTH lines lines)
  if(NOT errors EQUAL 1 OR lines GREATER_EQUAL 30 OR NOT output MATCHES "error: [^\n]*${MESSAGE}")
    message(FATAL_ERROR "${compiler} gave ${errors} errors in ${lines} lines:\n${output}")
  endif()
endforeach()
