hetra_add_layer(
  buffer_registry.cpp buffer_state.cpp exact_sums.cpp host_memory.cpp wrapped_index.cpp
  USES hetra_support)
