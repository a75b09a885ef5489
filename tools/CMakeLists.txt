add_subdirectory(bench)
add_subdirectory(trace)
add_subdirectory(cli)
hetra_optimise(1 hetra_amr_runs hetra_dense_runs hetra_measure hetra_trace_report)
