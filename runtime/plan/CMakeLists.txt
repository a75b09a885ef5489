hetra_add_layer(
  device_store.cpp stager.cpp transfers.cpp whereabouts.cpp
  USES hetra_memory hetra_models hetra_tracer)
