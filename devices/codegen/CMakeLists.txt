hetra_add_part(hetra_codegen
  body.cpp call.cpp emit.cpp helpers.cpp lower.cpp mapping.cpp operators.cpp reductions.cpp
  spelling.cpp
  passes/builder.cpp passes/coalesce.cpp passes/collective.cpp passes/cut.cpp passes/jammer.cpp
  passes/lanes.cpp passes/narrow.cpp passes/shapes.cpp passes/stage.cpp passes/tiles.cpp
  passes/unroll.cpp passes/updates.cpp)
target_include_directories(hetra_codegen PUBLIC include PRIVATE .)
target_link_libraries(hetra_codegen PUBLIC hetra_ir)
# It runs once for each kernel, so building it quickly matters more than its own speed.
set_target_properties(hetra_codegen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(hetra_codegen PRIVATE -O1)
