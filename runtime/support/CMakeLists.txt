hetra_add_layer(
  block_sums.cpp file.cpp idle_helpers.cpp instruction_set.cpp strand.cpp text.cpp)
