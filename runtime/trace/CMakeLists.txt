# tools/trace, which reads traces, has the name hetra_trace.
hetra_add_layer(NAME tracer
  alarm.cpp blocks.cpp clock.cpp event_text.cpp lanes.cpp task_events.cpp tracer.cpp transcriber.cpp
  USES hetra_support PRIVATE nlohmann_json::nlohmann_json)
