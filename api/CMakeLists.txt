add_library(hetra_api INTERFACE)
set_target_properties(hetra_api PROPERTIES EXPORT_NAME api)
target_include_directories(hetra_api INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(hetra_api INTERFACE cxx_std_20)
target_link_libraries(hetra_api INTERFACE Threads::Threads)
