hetra_add_test_program(runtime_test
  SOURCES check_test.cpp config_test.cpp cuda_test.cpp data_test.cpp economy_test.cpp
          planner_test.cpp running_ahead_test.cpp endings_test.cpp errors_test.cpp
          globals_test.cpp gpu_shares_test.cpp handing_back_test.cpp kernels_test.cpp
          models_test.cpp nesting_test.cpp primitives_test.cpp property_test.cpp ranks_test.cpp
          schedulers_test.cpp simulation_test.cpp soak_test.cpp splitters_test.cpp sums_test.cpp
          chains_test.cpp tasks_test.cpp tiling_test.cpp trace_test.cpp tuner_test.cpp
          loop_passes_test.cpp pieces_test.cpp many_ranks_test.cpp private_buffers_test.cpp
          c_test.cpp device_messages_test.cpp energy_test.cpp
          support/machines.cpp support/program_runs.cpp support/random_program.cpp
          support/random_steps.cpp support/ranks.cpp support/trace_file.cpp
  LIBRARIES hetra::hetra nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# The shared library has the code of these parts, and the tests also call it directly.
target_include_directories(runtime_test PRIVATE
  $<TARGET_PROPERTY:hetra_runtime,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:hetra_cpu,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(runtime_test PRIVATE
  HETRA_OPTIONS_PAGE="${PROJECT_SOURCE_DIR}/docs/options.md"
  HETRA_DYING_PROGRAM="${PROJECT_BINARY_DIR}/bin/tests/dying_program"
  HETRA_FORGETFUL_PROGRAM="${PROJECT_BINARY_DIR}/bin/tests/forgetful_program")

# What the sanitizer builds make, and run as the label `runtime`.
add_custom_target(runtime_tests DEPENDS runtime_test)
if(HETRA_SANITIZE)
  # These repeat what shorter tests do, millions of times, which takes a sanitizer minutes.
  set(shorter ~[lengthy])
  set(chosen ~[.]${shorter})
endif()
hetra_add_test(runtime COMMAND runtime_test ${chosen} LABELS runtime)
set_tests_properties(runtime PROPERTIES TIMEOUT 1200)  # ThreadSanitizer on a busy machine

# A sanitizer has handlers of its own for the signals.
if(NOT HETRA_SANITIZE)
  foreach(program dying_program forgetful_program)
    add_executable(${program} ${program}.cpp)
    set_target_properties(${program} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/tests)
    target_link_libraries(${program} PRIVATE hetra::hetra)
    add_dependencies(runtime_test ${program})
  endforeach()
  hetra_add_test(runtime.endings COMMAND runtime_test [endings])
endif()

foreach(ranks 1 2 3 4)
  hetra_add_mpi_test(runtime.mpi${ranks} ${ranks} COMMAND runtime_test [ranks])
endforeach()
hetra_add_mpi_test(runtime.large_message 2 COMMAND runtime_test [large_message])
if(HETRA_WITH_MPI AND NOT HETRA_SANITIZE)
  hetra_add_test_program(mpi_threads_test
    SOURCES mpi_threads_test.cpp LIBRARIES hetra::hetra MPI::MPI_CXX)
  hetra_add_mpi_test(runtime.mpi_threads 2 COMMAND mpi_threads_test)
endif()

if(HETRA_WITH_OPENCL)
  hetra_add_test(runtime.opencl COMMAND runtime_test [opencl],[everywhere]${shorter}
    ENVIRONMENT "POCL_DEVICES=pthread pthread" TEST_ACCELERATOR=opencl LABELS runtime)
endif()
if(HETRA_WITH_CUDA)
  add_dependencies(runtime_test cuda_double)
  hetra_add_test(runtime.cuda_double COMMAND runtime_test [cuda_double],[everywhere]${shorter}
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT} TEST_ACCELERATOR=cuda LABELS runtime)
  hetra_add_mpi_test(runtime.mpi2_cuda_double 2 COMMAND runtime_test [cuda_double_ranks]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
endif()
