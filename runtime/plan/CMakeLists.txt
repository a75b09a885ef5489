hetra_add_layer(
  device_store.cpp pending_accesses.cpp planner.cpp residency.cpp whereabouts.cpp
  USES hetra_memory hetra_models)
