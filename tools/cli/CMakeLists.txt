find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(hetra_cli main.cpp files.cpp plot.cpp ranks.cpp report.cpp run_report.cpp tunings.cpp
  amr.cpp bfs.cpp block_sweep.cpp dense.cpp info.cpp kernel.cpp models.cpp roofline.cpp
  solve.cpp spmv.cpp trace_comparison.cpp trace_file.cpp trace_output.cpp trace_summary.cpp)
target_compile_definitions(hetra_cli PRIVATE HETRA_VERSION="${PROJECT_VERSION}"
  HETRA_HAS_MPI=$<BOOL:${HETRA_WITH_MPI}>)
target_link_libraries(hetra_cli PRIVATE
  hetra::roofline hetra::sparse hetra_amr_runs hetra_apps_common hetra_dense_runs hetra_measure
  hetra_trace hetra_trace_report
  CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt)
set_target_properties(hetra_cli PROPERTIES OUTPUT_NAME hetra)
hetra_optimise(1 hetra_cli)
