# They become one module, so their top-level names must differ, and each must follow those that it
# uses while it loads.
set(modules
  model/blocks model/coverage model/graph model/tracks
  draw/axes draw/canvas_painter draw/dom draw/figure draw/format draw/palette draw/stack
  draw/svg_painter draw/text
  timeline/describe timeline/focus timeline/gestures timeline/inspector timeline/lanes
  timeline/overlay timeline/overview timeline/rows timeline/timeline timeline/tooltip
  timeline/utilisation timeline/view
  sections/bars sections/header sections/roofline sections/splits sections/tables
  main)
list(TRANSFORM modules REPLACE ".+" "page/\\0.js")

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/report_page.inc)
add_custom_command(OUTPUT ${embedded}
  DEPENDS embed.cmake page/report.html page/report.css ${modules}
  COMMAND ${CMAKE_COMMAND} "-DMODULES=${modules}" -DOUTPUT=${embedded} -P embed.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
# For tools/lint, which builds nothing else.
add_custom_target(hetra_report_page DEPENDS ${embedded})

add_library(hetra_trace_report STATIC
  blocks.cpp digest.cpp html_report.cpp legend.cpp splits.cpp tracks.cpp)
add_dependencies(hetra_trace_report hetra_report_page)
target_include_directories(hetra_trace_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hetra_trace_report
  PUBLIC hetra_trace PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
# Optimising the JSON library would be most of this folder's build.
set_source_files_properties(digest.cpp PROPERTIES COMPILE_OPTIONS -O0)
