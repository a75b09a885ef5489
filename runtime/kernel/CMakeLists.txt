hetra_add_part(hetra_kernel
  access_plan.cpp coverage.cpp dependence.cpp estimate.cpp footprints.cpp misuse.cpp reach.cpp
  record.cpp recorder.cpp updates.cpp)
target_include_directories(hetra_kernel PUBLIC ..)
target_link_libraries(hetra_kernel PUBLIC hetra_ir)
