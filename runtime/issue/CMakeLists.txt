hetra_add_layer(
  programs.cpp start_ups.cpp
  USES hetra_launch hetra_plan)
