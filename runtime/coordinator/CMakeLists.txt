hetra_add_layer(
  assignment.cpp chunk_run.cpp coordinator.cpp forecaster.cpp placer.cpp scratch_bench.cpp
  sharing.cpp traffic.cpp tuner.cpp
  USES hetra_issue PRIVATE hetra_codegen)
