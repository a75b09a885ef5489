# The system's, since that is the one that has Debian's Selenium.
find_program(HETRA_PYTHON python3 HINTS /usr/bin)
if(HETRA_PYTHON)
  hetra_add_test(report ENVIRONMENT HETRA_TEST_COMMAND=$<TARGET_FILE:hetra_cli>
    COMMAND ${HETRA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py)
endif()
