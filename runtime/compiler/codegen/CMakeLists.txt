hetra_add_part(hetra_codegen
  atomics.cpp body.cpp call.cpp copies.cpp declarations.cpp defaults.cpp emit.cpp helpers.cpp lower.cpp mapping.cpp
  operators.cpp reductions.cpp spelling.cpp
  passes/blocked_sums.cpp passes/builder.cpp passes/by_length.cpp passes/coalesce.cpp
  passes/collective.cpp passes/cut.cpp
  passes/jammer.cpp passes/lanes.cpp passes/narrow.cpp passes/retries.cpp passes/shapes.cpp
  passes/shared_loop.cpp passes/stage.cpp passes/subscripts.cpp passes/tiles.cpp
  passes/unroll.cpp passes/updates.cpp)
target_include_directories(hetra_codegen PUBLIC include PRIVATE .)
target_link_libraries(hetra_codegen PUBLIC hetra_ir)
# It runs once for each kernel, so building it quickly matters more than its own speed.
set_target_properties(hetra_codegen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
hetra_optimise(1 hetra_codegen)
