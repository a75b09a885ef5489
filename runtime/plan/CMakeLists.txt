hetra_add_layer(
  device_store.cpp planner.cpp residency.cpp whereabouts.cpp
  USES hetra_memory hetra_models)
