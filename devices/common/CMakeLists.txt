hetra_add_part(hetra_device_common
  call_thread.cpp compiler_process.cpp host_memory.cpp kernel_cache.cpp nvml_meter.cpp
  powercap_meter.cpp shared_library.cpp)
target_include_directories(hetra_device_common PUBLIC ..)
target_link_libraries(hetra_device_common
  PUBLIC hetra_cache hetra_interface PRIVATE hetra_support ${CMAKE_DL_LIBS})
