hetra_add_app(amr
  balance.cpp capture.cpp coupling.cpp exchange.cpp fill.cpp hierarchy.cpp job.cpp kernels.cpp
  law.cpp layout.cpp level.cpp patches.cpp placement.cpp simulation.cpp
  mesh/box_index.cpp mesh/boxes.cpp mesh/cluster.cpp mesh/geometry.cpp mesh/gridding.cpp
  mesh/validation.cpp
  output/checkpoint.cpp output/picture.cpp output/plotfile.cpp output/snapshot.cpp)
target_link_libraries(hetra_amr PRIVATE hetra_apps_common ZLIB::ZLIB)
