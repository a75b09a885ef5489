hetra_add_layer(
  analyses.cpp box_groups.cpp demand.cpp device_table.cpp host_call.cpp launch_kind.cpp needs.cpp pieces.cpp private_atomics.cpp private_copies.cpp
  stopwatch.cpp touches.cpp tracing.cpp workload.cpp
  USES hetra_compiler hetra_memory hetra_tracer)
