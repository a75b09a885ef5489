# The command and the tests use these too.
add_subdirectory(measure)
add_subdirectory(runs)
add_subdirectory(studies)
if(NOT HETRA_BENCHMARKS)
  return()
endif()

find_package(OpenMP REQUIRED)

set(bench_folder ${PROJECT_BINARY_DIR}/bin/bench)
# That builds much faster. They go elsewhere, so that nobody takes their figures for real.
if(HETRA_BENCHMARKS STREQUAL UNOPTIMISED)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
  set(bench_folder ${PROJECT_BINARY_DIR}/bin/unoptimised-bench)
endif()

# Builds bin/bench/NAME.
function(hetra_add_benchmark name)
  add_executable(bench_${name} ${name}.cpp ${ARGN})
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${bench_folder})
  target_link_libraries(bench_${name} PRIVATE hetra::sparse hetra_measure fmt::fmt OpenMP::OpenMP_CXX)
endfunction()

hetra_add_benchmark(amr)
hetra_add_benchmark(applications)
hetra_add_benchmark(blocks)
hetra_add_benchmark(c_tasks)
hetra_add_benchmark(coexecution)
hetra_add_benchmark(dense)
hetra_add_benchmark(dense_solves)
hetra_add_benchmark(launches)
hetra_add_benchmark(loops loops_by_hand.cpp)
hetra_add_benchmark(placement)
hetra_add_benchmark(portable by_hand.cpp)
hetra_add_benchmark(reader)
hetra_add_benchmark(shared_loops)
hetra_add_benchmark(solvers)
hetra_add_benchmark(splitters)
hetra_add_benchmark(spmv)
hetra_add_benchmark(tasks)
hetra_add_benchmark(tracing)
hetra_add_benchmark(tuned opencl_by_hand.cpp)
target_link_libraries(bench_amr PRIVATE hetra_amr_runs)
target_link_libraries(bench_blocks PRIVATE hetra_dense_runs)
target_link_libraries(bench_dense PRIVATE hetra_dense_runs hetra_system_lapack ${CMAKE_DL_LIBS})
target_link_libraries(bench_dense_solves PRIVATE hetra::dense hetra_system_lapack)
target_link_libraries(bench_placement PRIVATE hetra_studies)
target_link_libraries(bench_shared_loops PRIVATE hetra_studies)
target_link_libraries(bench_splitters PRIVATE hetra_studies)
target_link_libraries(bench_spmv PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(bench_tuned PRIVATE ${PROJECT_SOURCE_DIR}/apps/kernels)
target_compile_definitions(bench_tuned PRIVATE
  HETRA_BY_HAND_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/by_hand.cl")

find_package(Eigen3 QUIET)
if(Eigen3_FOUND)
  hetra_add_benchmark(cg)
  target_link_libraries(bench_cg PRIVATE Eigen3::Eigen)
endif()

find_package(TBB QUIET)
if(TBB_FOUND)
  hetra_add_benchmark(algorithms)
  target_link_libraries(bench_algorithms PRIVATE TBB::tbb)
endif()

# The rivals get every advantage, and the portable kernels only what a user's build has.
set_source_files_properties(applications.cpp by_hand.cpp c_tasks.cpp cg.cpp launches.cpp loops_by_hand.cpp spmv.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-fopenmp-simd")
set_source_files_properties(loops.cpp portable.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(opencl_by_hand.cpp PROPERTIES COMPILE_OPTIONS -O0)  # it only submits

add_subdirectory(gpu)
if(HETRA_WITH_MPI)
  find_package(nlohmann_json REQUIRED)
  add_subdirectory(ranks)
endif()
