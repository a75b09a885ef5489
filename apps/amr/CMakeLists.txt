hetra_add_app(amr
  boundaries.cpp capture.cpp coupling.cpp data_flow.cpp device_exchange.cpp edges.cpp
  exchange.cpp fill.cpp hierarchy.cpp law.cpp layout.cpp level.cpp patches.cpp reach.cpp
  refinement.cpp reflux_guard.cpp register.cpp regrid.cpp routes.cpp simulation.cpp survey.cpp
  driver/case.cpp driver/file_writer.cpp driver/inputs.cpp driver/run.cpp driver/unused_keys.cpp
  kernels/interpolation.cpp kernels/maxima.cpp kernels/mixing.cpp kernels/moves.cpp
  kernels/update.cpp
  mesh/box_index.cpp mesh/boxes.cpp mesh/cluster.cpp mesh/geometry.cpp mesh/gridding.cpp
  mesh/level_grids.cpp mesh/validation.cpp
  output/checkpoint.cpp output/joint_files.cpp output/picture.cpp output/plotfile.cpp
  output/snapshot.cpp)
target_link_libraries(hetra_amr PRIVATE hetra_apps_common ZLIB::ZLIB FastFloat::fast_float)

# The problems of the command and the benchmarks.
add_library(hetra_amr_problems STATIC
  problems/accuracy.cpp problems/advection.cpp problems/example.cpp problems/gas.cpp
  problems/riemann.cpp)
target_include_directories(hetra_amr_problems PUBLIC .. PRIVATE .)
target_link_libraries(hetra_amr_problems PUBLIC hetra::amr PRIVATE hetra_apps_common fmt::fmt)

# Their kernels ask for more themselves, and the rest only plans.
hetra_optimise(2 hetra_amr hetra_amr_problems)
