add_subdirectory(ir)
add_subdirectory(codegen)
hetra_add_layer(
  access_plan.cpp agreement.cpp coverage.cpp dependence.cpp estimate.cpp footprints.cpp fusion.cpp
  misuse.cpp reach.cpp record.cpp recorder.cpp search.cpp stencil.cpp updates.cpp winners.cpp
  USES hetra_ir hetra_cache hetra_support)
