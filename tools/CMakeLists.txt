# The command is declared first, so that its long compilation does not end the build on one core.
add_subdirectory(cli)
add_subdirectory(bench)
add_subdirectory(trace)
hetra_optimise(1 hetra_amr_runs hetra_dense_runs hetra_measure hetra_trace_report)
