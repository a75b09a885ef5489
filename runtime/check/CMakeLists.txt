hetra_add_layer(
  access_checker.cpp checked_run.cpp overwrites.cpp rehearsal.cpp
  USES hetra_graph hetra_launch)
