hetra_add_layer(
  candidates.cpp cut.cpp halo_margins.cpp loop.cpp recent_steps.cpp timeline.cpp
  USES hetra_models hetra_support)
