# Timed runs of the apps' problems.
add_library(hetra_amr_runs STATIC amr.cpp)
target_link_libraries(hetra_amr_runs PUBLIC hetra_amr_problems hetra_measure)

add_library(hetra_dense_runs STATIC dense.cpp dense_sweep.cpp)
target_link_libraries(hetra_dense_runs PUBLIC hetra_dense_problems hetra_measure PRIVATE fmt::fmt)
