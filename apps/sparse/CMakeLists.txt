hetra_add_app(sparse
  assembler.cpp column_spans.cpp conjugate_gradient.cpp cpu_product.cpp diagonals.cpp
  generators.cpp graph.cpp halos.cpp memory.cpp slices.cpp sparse_matrix.cpp symmetry.cpp
  matrix_market/header.cpp matrix_market/line_source.cpp matrix_market/reader.cpp
  matrix_market/scanner.cpp matrix_market/writer.cpp)
target_link_libraries(hetra_sparse PRIVATE hetra_apps_common FastFloat::fast_float ZLIB::ZLIB)
