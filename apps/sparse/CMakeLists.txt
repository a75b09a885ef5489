add_library(hetra_sparse SHARED
  assembler.cpp
  column_spans.cpp
  cpu_product.cpp
  generators.cpp
  memory.cpp
  sparse_matrix.cpp
  matrix_market/header.cpp
  matrix_market/line_source.cpp
  matrix_market/reader.cpp
  matrix_market/scanner.cpp
  matrix_market/writer.cpp)
add_library(hetra::sparse ALIAS hetra_sparse)
target_include_directories(hetra_sparse PRIVATE .)
target_compile_options(hetra_sparse PRIVATE -fno-semantic-interposition)
target_link_libraries(hetra_sparse
  PUBLIC hetra::hetra PRIVATE hetra_apps_common fmt::fmt FastFloat::fast_float ZLIB::ZLIB)
target_link_options(hetra_sparse PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(hetra_sparse PROPERTIES
  EXPORT_NAME sparse VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
