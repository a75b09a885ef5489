hetra_add_part(hetra_cpu core_plan.cpp cpu_device.cpp topology.cpp)
target_include_directories(hetra_cpu PUBLIC ..)
target_link_libraries(hetra_cpu PUBLIC hetra_interface PRIVATE hetra_device_common hetra_support PkgConfig::HWLOC)
