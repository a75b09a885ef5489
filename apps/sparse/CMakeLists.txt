hetra_add_app(sparse
  assembler.cpp column_spans.cpp cpu_product.cpp diagonals.cpp division.cpp generators.cpp halos.cpp
  memory.cpp share.cpp slices.cpp symmetry.cpp
  matrix_market/first_rank_reader.cpp
  matrix_market/header.cpp matrix_market/line_source.cpp matrix_market/parallel_reader.cpp
  matrix_market/reader.cpp matrix_market/scanner.cpp matrix_market/writer.cpp solvers/projection.cpp
  rows.cpp preconditioners/aggregates.cpp preconditioners/coarsening.cpp
  preconditioners/elimination.cpp preconditioners/factorisation.cpp preconditioners/matching.cpp
  preconditioners/minimum_degree.cpp preconditioners/stages.cpp solvers/hessenberg.cpp)
target_link_libraries(hetra_sparse PRIVATE hetra_apps_common FastFloat::fast_float ZLIB::ZLIB)
hetra_optimise(2 hetra_sparse)

# These only submit tasks and kernels.
add_library(hetra_sparse_launches OBJECT
  matrix_market/parallel_writer.cpp
  c_calls.cpp graph.cpp inspected.cpp linear_operator.cpp products.cpp sparse_matrix.cpp vector_space.cpp
  solvers/candidates.cpp preconditioners/amg.cpp preconditioners/ilu.cpp preconditioners/jacobi.cpp
  solvers/automatic.cpp solvers/bicgstab.cpp solvers/conjugate_gradient.cpp solvers/gmres.cpp
  solvers/solve.cpp)
hetra_compile_as_app(hetra_sparse_launches)
target_link_libraries(hetra_sparse_launches PRIVATE hetra_apps_common ZLIB::ZLIB)
hetra_optimise(1 hetra_sparse_launches)
set_target_properties(hetra_sparse_launches PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(hetra_sparse PRIVATE hetra_sparse_launches)
