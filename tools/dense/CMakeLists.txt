# Runs and checks a dense routine, for the command and the benchmarks.
add_library(hetra_dense_runs STATIC
  factors.cpp residuals.cpp run.cpp source.cpp sweep.cpp)
target_include_directories(hetra_dense_runs PUBLIC ..)
target_link_libraries(hetra_dense_runs
  PUBLIC hetra::dense hetra::sparse hetra_measure PRIVATE fmt::fmt)
