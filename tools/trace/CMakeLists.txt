# Reads, analyses and exports traces. It needs Hetra's public headers, but not the runtime.
add_library(hetra_trace STATIC
  byte_source.cpp energy.cpp event_stream.cpp json_value.cpp read_trace.cpp text.cpp
  trace_builder.cpp trace_events.cpp trace_finishing.cpp
  activity.cpp analysis.cpp changes.cpp coverage.cpp critical_path.cpp idleness.cpp
  kernel_times.cpp link_times.cpp lower_bounds.cpp phase_rows.cpp phase_times.cpp rank_loads.cpp
  findings/data.cpp findings/evidence.cpp findings/failures.cpp findings/findings.cpp
  findings/granularity.cpp findings/ranks.cpp findings/serial.cpp findings/splits.cpp
  findings/rooflines.cpp findings/waiting.cpp
  export/csv.cpp export/dot.cpp export/paje.cpp)
target_include_directories(hetra_trace PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(hetra_trace
  PUBLIC hetra_api PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
hetra_optimise(2 hetra_trace)

add_subdirectory(report)
