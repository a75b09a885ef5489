hetra_add_test_program(matrices_test
  SOURCES generators_test.cpp memory_test.cpp reader_test.cpp writer_test.cpp
  LIBRARIES hetra::sparse ZLIB::ZLIB)
target_include_directories(matrices_test PRIVATE ${PROJECT_SOURCE_DIR}/apps/sparse)
hetra_add_test(matrices COMMAND matrices_test)
hetra_add_test(matrices_samples COMMAND matrices_test [samples])
