hetra_add_part(hetra_opencl
  api.cpp buffer_guard.cpp completions.cpp discover.cpp opencl_device.cpp pocl.cpp program.cpp program_builder.cpp)
target_include_directories(hetra_opencl PUBLIC ..)
target_include_directories(hetra_opencl SYSTEM PRIVATE ${HETRA_OPENCL_INCLUDE_DIR})
target_link_libraries(hetra_opencl PUBLIC hetra_interface PRIVATE hetra_codegen hetra_device_common)
