add_subdirectory(cli)
if(HETRA_BENCHMARKS)
  add_subdirectory(bench)
endif()
