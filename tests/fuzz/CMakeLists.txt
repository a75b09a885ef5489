# Only the preset `fuzz` makes programs of these. Elsewhere they are targets that nothing builds,
# from which tools/lint takes their flags.
set(root ${PROJECT_SOURCE_DIR})
add_library(fuzz_headers INTERFACE)
target_include_directories(fuzz_headers INTERFACE ${root}/apps/amr ${root}/apps/common
  ${root}/apps ${root}/apps/sparse ${root}/devices ${root}/runtime ${root}/runtime/json ${root}/tools)
target_link_libraries(fuzz_headers
  INTERFACE hetra_interface fmt::fmt FastFloat::fast_float nlohmann_json::nlohmann_json ZLIB::ZLIB)

# hetra_add_fuzzer(NAME [SOURCES ...] [LIBRARIES ...]) builds bin/fuzz_NAME from NAME.cpp. It names
# the reader's sources, since the libraries that have them would bring the whole runtime.
function(hetra_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(fuzz_${name}_entry OBJECT ${name}.cpp)
  target_link_libraries(fuzz_${name}_entry PUBLIC fuzz_headers)
  if(HETRA_FUZZ)
    list(TRANSFORM arg_SOURCES PREPEND ${root}/)
    add_executable(fuzz_${name} ${arg_SOURCES} $<TARGET_OBJECTS:fuzz_harness>)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_entry ${arg_LIBRARIES})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

add_library(fuzz_harness OBJECT harness.cpp)
target_link_libraries(fuzz_harness PRIVATE fuzz_headers)
# Its branches say nothing about a reader.
target_compile_options(fuzz_harness PRIVATE $<$<BOOL:${HETRA_FUZZ}>:-fno-sanitize=fuzzer-no-link>)

set(mesh box_index.cpp boxes.cpp cluster.cpp geometry.cpp gridding.cpp validation.cpp)
list(TRANSFORM mesh PREPEND apps/amr/mesh/)
set(matrix_market header.cpp line_source.cpp reader.cpp scanner.cpp)
list(TRANSFORM matrix_market PREPEND apps/sparse/matrix_market/)

hetra_add_fuzzer(matrix SOURCES ${matrix_market} apps/sparse/assembler.cpp apps/sparse/memory.cpp)
hetra_add_fuzzer(inputs SOURCES ${mesh} apps/amr/driver/case.cpp apps/amr/driver/inputs.cpp
  apps/amr/driver/unused_keys.cpp apps/amr/problems/example.cpp)
hetra_add_fuzzer(checkpoint SOURCES ${mesh} apps/amr/output/checkpoint.cpp
  apps/amr/output/snapshot.cpp runtime/support/file.cpp)
hetra_add_fuzzer(platform SOURCES devices/simulated/platform_file.cpp LIBRARIES hetra_json)
hetra_add_fuzzer(models SOURCES runtime/support/file.cpp runtime/models/family_model.cpp
  runtime/models/model_file.cpp runtime/models/shape.cpp runtime/models/shape_fit.cpp
  LIBRARIES hetra_json)
hetra_add_fuzzer(trace LIBRARIES hetra_trace_report)
