hetra_add_benchmark(ranks)
hetra_add_benchmark(rank_costs)
target_link_libraries(bench_rank_costs PRIVATE hetra::dense)
target_link_libraries(bench_ranks PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(bench_ranks PRIVATE HETRA_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  HETRA_PROGRAMS="${PROJECT_BINARY_DIR}/bin" HETRA_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(bench_ranks bench_rank_costs hetra_cli)

find_library(HETRA_SCALAPACK NAMES scalapack-openmpi scalapack)
if(HETRA_SCALAPACK)
  hetra_add_benchmark(scalapack)
  target_link_libraries(bench_scalapack PRIVATE ${HETRA_SCALAPACK} MPI::MPI_CXX)
endif()
