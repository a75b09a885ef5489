hetra_add_app(amr
  balance.cpp capture.cpp coupling.cpp exchange.cpp fill.cpp hierarchy.cpp job.cpp kernels.cpp
  law.cpp layout.cpp level.cpp patches.cpp placement.cpp simulation.cpp
  mesh/box_index.cpp mesh/boxes.cpp mesh/cluster.cpp mesh/geometry.cpp mesh/gridding.cpp
  mesh/validation.cpp
  output/checkpoint.cpp output/picture.cpp output/plotfile.cpp output/snapshot.cpp)
target_link_libraries(hetra_amr PRIVATE hetra_apps_common ZLIB::ZLIB)

# The single-vortex problem and its inputs files, for the command and the benchmarks.
add_library(hetra_amr_problems STATIC
  problems/accuracy.cpp problems/case.cpp problems/inputs.cpp problems/vortex.cpp)
target_include_directories(hetra_amr_problems PUBLIC ..)
target_link_libraries(hetra_amr_problems
  PUBLIC hetra::amr PRIVATE hetra_apps_common fmt::fmt FastFloat::fast_float)
# Without it g++ vectorises a choice between two sums only for AVX-512.
target_compile_options(hetra_amr_problems PRIVATE -fno-trapping-math)
