# How the policies do on simulated platforms, for the benchmarks and the tests.
add_library(hetra_studies STATIC EXCLUDE_FROM_ALL
  loops.cpp placement.cpp objectives.cpp platforms.cpp splitting.cpp static_search.cpp)
target_link_libraries(hetra_studies PUBLIC hetra_measure PRIVATE fmt::fmt)
