# Timing that the command, the benchmarks and the tests share.
add_library(hetra_measure STATIC sample.cpp trial.cpp)
target_include_directories(hetra_measure PUBLIC ..)
target_link_libraries(hetra_measure PUBLIC hetra::kernels)
