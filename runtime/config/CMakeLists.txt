hetra_add_layer(
  config.cpp device_list.cpp
  USES hetra_support)
