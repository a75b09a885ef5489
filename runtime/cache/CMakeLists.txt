hetra_add_layer(
  store.cpp
  PRIVATE hetra_support)
