hetra_add_part(hetra_simulated
  coroutine.cpp pace.cpp platform.cpp platform_file.cpp simulated_devices.cpp virtual_executor.cpp virtual_meter.cpp)
target_include_directories(hetra_simulated PUBLIC ..)
target_link_libraries(hetra_simulated PUBLIC hetra_interface PRIVATE hetra_device_common hetra_json)
