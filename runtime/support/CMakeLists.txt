hetra_add_layer(
  block_sums.cpp file.cpp idle_helpers.cpp checked_indices.cpp cpu_code.cpp instruction_set.cpp strand.cpp text.cpp)
