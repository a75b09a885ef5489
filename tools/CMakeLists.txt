add_subdirectory(cli) # first, so that a build does not end with this long unit on one core
add_subdirectory(bench)
add_subdirectory(trace)
hetra_optimise(1 hetra_amr_runs hetra_dense_runs hetra_measure hetra_trace_report)
