# The single-vortex problem and its inputs files, for the command and the benchmarks.
add_library(hetra_amr_runs STATIC accuracy.cpp case.cpp inputs.cpp run.cpp vortex.cpp)
target_include_directories(hetra_amr_runs PUBLIC ..)
target_link_libraries(hetra_amr_runs
  PUBLIC hetra::amr hetra_measure PRIVATE hetra_apps_common fmt::fmt FastFloat::fast_float)
# Without it g++ vectorises a choice between two sums only for AVX-512.
target_compile_options(hetra_amr_runs PRIVATE -fno-trapping-math)
