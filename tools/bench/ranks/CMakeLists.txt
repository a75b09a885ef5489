hetra_add_benchmark(ranks)
hetra_add_benchmark(halo_loop)
hetra_add_benchmark(scaling)
target_link_libraries(bench_scaling PRIVATE hetra::dense hetra_amr_problems)
target_link_libraries(bench_ranks PRIVATE hetra::sparse nlohmann_json::nlohmann_json)
target_compile_definitions(bench_ranks PRIVATE HETRA_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  HETRA_PROGRAMS="${PROJECT_BINARY_DIR}/bin" HETRA_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(bench_ranks hetra_cli)

# The target exists without the library too, so that clang-tidy knows the flags of its source.
hetra_add_benchmark(scalapack)
target_link_libraries(bench_scalapack PRIVATE MPI::MPI_CXX)
find_library(HETRA_SCALAPACK NAMES scalapack-openmpi scalapack)
if(HETRA_SCALAPACK)
  target_link_libraries(bench_scalapack PRIVATE ${HETRA_SCALAPACK})
else()
  set_target_properties(bench_scalapack PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
