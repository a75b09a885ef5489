hetra_add_layer(
  batcher.cpp device_messages.cpp device_spaces.cpp folds.cpp fused_kernels.cpp fusion_groups.cpp issuer.cpp
  issuer_batches.cpp pins.cpp programs.cpp stager.cpp start_ups.cpp
  USES hetra_launch hetra_plan)
