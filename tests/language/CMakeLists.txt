hetra_add_test_program(language_test
  SOURCES algorithms_test.cpp atomics_test.cpp boxes_test.cpp control_test.cpp numbers_test.cpp
          rehearsal_test.cpp rounding_test.cpp structs_test.cpp traces_test.cpp
          ../runtime/support/machines.cpp ../runtime/support/ranks.cpp
  LIBRARIES hetra::hetra)
set_source_files_properties(rounding_test.cpp traces_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_include_directories(language_test PRIVATE
  $<TARGET_PROPERTY:runtime_test,INCLUDE_DIRECTORIES>)

hetra_add_test(language COMMAND language_test)
if(HETRA_WITH_OPENCL)
  hetra_add_test(language.opencl COMMAND language_test [everywhere]
    ENVIRONMENT "POCL_DEVICES=pthread pthread" TEST_ACCELERATOR=opencl)
endif()
if(HETRA_WITH_CUDA)
  add_dependencies(language_test cuda_double)
  hetra_add_test(language.cuda_double COMMAND language_test [everywhere]
    ENVIRONMENT ${HETRA_CUDA_DOUBLE_ENVIRONMENT} TEST_ACCELERATOR=cuda)
endif()
