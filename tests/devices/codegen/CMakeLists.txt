hetra_add_test_program(codegen_test
  SOURCES defaults_test.cpp execution_test.cpp passes_test.cpp runner.cpp source_test.cpp
  LIBRARIES device_harness hetra_compiler)
hetra_add_test(codegen.source COMMAND codegen_test [source])

if(HETRA_WITH_OPENCL)
  hetra_add_test(codegen.opencl COMMAND codegen_test ~[source]~[.] ENVIRONMENT CONFORMANCE_KIND=opencl)
  hetra_add_oclgrind_test(codegen.oclgrind codegen_test ~[source]~[.])
endif()

if(HETRA_WITH_CUDA)
  add_dependencies(codegen_test cuda_double)
  target_sources(codegen_test PRIVATE quality_test.cpp)
  hetra_add_test(codegen.quality COMMAND codegen_test [quality]
    ENVIRONMENT CONFORMANCE_KIND=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(codegen.cuda_double COMMAND codegen_test ~[source]~[.]
    ENVIRONMENT CONFORMANCE_KIND=cuda ${HETRA_CUDA_DOUBLE_ENVIRONMENT})
  hetra_add_test(codegen.cuda COMMAND codegen_test ~[source]~[.]
    ENVIRONMENT CONFORMANCE_KIND=cuda LABELS gpu)
endif()
