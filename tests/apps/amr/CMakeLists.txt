hetra_add_test_program(amr_test
  SOURCES devices_test.cpp files_test.cpp gas_test.cpp mesh_test.cpp physics_test.cpp scheme_test.cpp
          wind.cpp
  LIBRARIES hetra_amr_runs)
target_compile_definitions(amr_test PRIVATE HETRA_TEST_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
# The linker gives the vortex this file's copy of the scheme, too.
set_source_files_properties(wind.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_include_directories(amr_test PRIVATE ${PROJECT_SOURCE_DIR}/apps/amr)
hetra_add_test(amr COMMAND amr_test)

# These run on the devices that HETRA_DEVICES names.
if(HETRA_WITH_OPENCL)
  hetra_add_test(amr.opencl COMMAND amr_test [devices]
    ENVIRONMENT HETRA_DEVICES=cpu,opencl "POCL_DEVICES=pthread pthread")
  hetra_add_oclgrind_test(amr.oclgrind amr_test [oclgrind])
endif()
if(HETRA_WITH_CUDA)
  add_dependencies(amr_test cuda_double)
  hetra_add_test(amr.cuda_double COMMAND amr_test [devices]
    ENVIRONMENT HETRA_DEVICES=cpu,cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(amr.cpu_cuda COMMAND amr_test [devices]
    ENVIRONMENT HETRA_DEVICES=cpu,cuda LABELS gpu)
endif()
