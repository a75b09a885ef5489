# Timing that the command, the benchmarks and the tests share.
add_library(hetra_measure STATIC roofline.cpp sample.cpp trial.cpp)
target_include_directories(hetra_measure PUBLIC ..)
target_link_libraries(hetra_measure PUBLIC hetra::kernels)
# ISO C++ mode leaves it to a flag whether a * b + c is one instruction.
set_source_files_properties(roofline.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
