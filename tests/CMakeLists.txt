find_package(Catch2 REQUIRED)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(hetra_test_main STATIC support/main.cpp)
  target_compile_options(hetra_test_main PRIVATE -O0 -fno-sanitize=all)
  target_link_libraries(hetra_test_main PUBLIC Catch2::Catch2)
else()
  add_library(hetra_test_main INTERFACE)
  target_link_libraries(hetra_test_main INTERFACE Catch2::Catch2WithMain)
endif()

# hetra_add_test_program(NAME SOURCES ... LIBRARIES ...) builds bin/tests/NAME.
function(hetra_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/tests)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimising the assertions would double the time that the suite takes to build.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE hetra_test_main fmt::fmt ${arg_LIBRARIES})
endfunction()

# hetra_add_test(NAME COMMAND ... [ENVIRONMENT ...] [LABELS ...]); exit status 77 means skipped.
function(hetra_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}"
    ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache;${arg_ENVIRONMENT}")
endfunction()

# Open MPI's variables, so that the same command line serves MPICH. The tests have more ranks than
# cores, and may be run by root.
set(HETRA_MPI_ENVIRONMENT OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

# hetra_add_mpi_test(NAME RANKS COMMAND TARGET ARGS... [ENVIRONMENT ...])
function(hetra_add_mpi_test name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENVIRONMENT")
  list(POP_FRONT arg_COMMAND target)
  if(HETRA_WITH_MPI AND NOT HETRA_SANITIZE)
    hetra_add_test(${name} LABELS mpi
      COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${target}> ${arg_COMMAND}
      ENVIRONMENT TEST_RANKS=${ranks} ${HETRA_MPI_ENVIRONMENT} ${arg_ENVIRONMENT})
  endif()
endfunction()

# hetra_add_oclgrind_test(NAME TARGET ARGS...) runs it with Oclgrind as the only OpenCL device.
find_program(HETRA_OCLGRIND oclgrind)
function(hetra_add_oclgrind_test name target)
  if(HETRA_OCLGRIND AND NOT HETRA_SANITIZE)
    # Its optimiser makes instructions that its simulator lacks.
    hetra_add_test(${name} ENVIRONMENT CONFORMANCE_KIND=opencl COMMAND ${HETRA_OCLGRIND}
      --data-races --build-options -cl-opt-disable $<TARGET_FILE:${target}> ${ARGN})
    # Oclgrind reports what it finds, but leaves the exit status alone.
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "data race;Invalid;OCLGRIND")
  endif()
endfunction()

add_subdirectory(runtime/kernel)
add_subdirectory(devices)
add_subdirectory(runtime)
add_subdirectory(devices/codegen)
add_subdirectory(language)
add_subdirectory(apps)
add_subdirectory(tools)
add_subdirectory(examples)
add_subdirectory(package)
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
