file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/report_page.inc)
add_custom_command(OUTPUT ${embedded} DEPENDS embed.cmake ${page_sources}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake VERBATIM)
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
