hetra_add_layer(
  assignment.cpp chunk_run.cpp coordinator.cpp forecaster.cpp loop_placer.cpp loop_steps.cpp
  advance_decisions.cpp piece_placer.cpp piece_work.cpp placer.cpp scratch_bench.cpp sharing.cpp traffic.cpp tuner.cpp
  USES hetra_issue hetra_loops PRIVATE hetra_codegen)
