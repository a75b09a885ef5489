hetra_add_part(hetra_tracer
  alarm.cpp blocks.cpp clock.cpp event_text.cpp lanes.cpp task_events.cpp tracer.cpp
  transcriber.cpp)
target_include_directories(hetra_tracer PUBLIC ..)
target_link_libraries(hetra_tracer
  PUBLIC hetra_interface PRIVATE hetra_support nlohmann_json::nlohmann_json)
