add_subdirectory(ir)
add_subdirectory(codegen)
hetra_add_layer(
  access_plan.cpp agreement.cpp coverage.cpp dependence.cpp estimate.cpp evaluate.cpp footprints.cpp
  fusion.cpp table_accesses.cpp interpreter.cpp misuse.cpp operations.cpp reach.cpp record.cpp recorder.cpp recorder_cells.cpp reducing_form.cpp
  search.cpp stencil.cpp updates.cpp winners.cpp
  USES hetra_ir hetra_cache hetra_support)
