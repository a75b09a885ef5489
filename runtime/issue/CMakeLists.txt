hetra_add_layer(
  device_spaces.cpp folds.cpp issuer.cpp pins.cpp programs.cpp stager.cpp start_ups.cpp
  USES hetra_launch hetra_plan)
