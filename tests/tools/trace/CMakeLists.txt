hetra_add_test_program(trace_tools_test
  SOURCES analysis_test.cpp export_test.cpp findings_test.cpp read_test.cpp
  LIBRARIES hetra_trace hetra::hetra ZLIB::ZLIB)
hetra_add_test(trace_tools COMMAND trace_tools_test)
hetra_add_test(trace_tools.graphviz COMMAND trace_tools_test [graphviz])
hetra_add_test(trace_tools.pajeng COMMAND trace_tools_test [pajeng])
