hetra_add_layer(
  account.cpp advisor.cpp axis.cpp shapes.cpp tiling.cpp
  USES hetra_compiler)
