find_package(nlohmann_json REQUIRED)

hetra_add_test_program(cli_test SOURCES amr_test.cpp cli_test.cpp command.cpp cuda_double_test.cpp
  dense_test.cpp earlier_files_test.cpp json_keys_test.cpp kernel_test.cpp ranks_test.cpp
  released_test.cpp sparse_test.cpp trace_command_test.cpp
  LIBRARIES hetra_trace nlohmann_json::nlohmann_json)
add_dependencies(cli_test hetra_cli)
target_compile_definitions(cli_test PRIVATE
  HETRA_TEST_COMMAND="$<TARGET_FILE:hetra_cli>"
  HETRA_TEST_EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
  HETRA_RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/released"
  HETRA_TEST_OPENCL=$<BOOL:${HETRA_WITH_OPENCL}> HETRA_TEST_CUDA=$<BOOL:${HETRA_WITH_CUDA}>)
hetra_add_test(cli COMMAND cli_test)
hetra_add_test(cli.samples COMMAND cli_test [samples])
hetra_add_test(cli.amrex_inputs COMMAND cli_test [amrex_inputs])
if(HETRA_WITH_CUDA)
  add_dependencies(cli_test cuda_double)
  hetra_add_test(cli.cuda_double COMMAND cli_test [cuda_double]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(cli.cuda_double_samples COMMAND cli_test [cuda_double_samples]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
endif()
hetra_add_test(gpu_check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check.sh)
if(HETRA_WITH_MPI AND NOT HETRA_SANITIZE)
  set(launcher TEST_MPIEXEC=${MPIEXEC_EXECUTABLE} ${HETRA_MPI_ENVIRONMENT})
  hetra_add_test(cli.ranks COMMAND cli_test [ranks] LABELS mpi ENVIRONMENT ${launcher})
endif()

# The system's, since that is the one that has Debian's Selenium and yt.
find_program(HETRA_PYTHON python3 HINTS /usr/bin)
if(HETRA_PYTHON)
  hetra_add_test(plotfiles ENVIRONMENT HETRA_TEST_COMMAND=$<TARGET_FILE:hetra_cli> ${launcher}
    COMMAND ${HETRA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/plotfiles_test.py)
endif()

add_subdirectory(report)
add_subdirectory(trace)

hetra_add_test_program(studies_test
  SOURCES objectives_test.cpp shared_loops_test.cpp studies_test.cpp LIBRARIES hetra_studies)
hetra_add_test(studies COMMAND studies_test)
