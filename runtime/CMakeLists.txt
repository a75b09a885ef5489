# What a back end may see of the runtime.
add_library(hetra_interface INTERFACE)
target_include_directories(hetra_interface INTERFACE interface)
target_link_libraries(hetra_interface INTERFACE hetra_api)

add_subdirectory(support)
add_subdirectory(json)
add_subdirectory(ir)
add_subdirectory(kernel)
add_subdirectory(trace)
add_subdirectory(tuning)

# The graph, the data and the threads refer to each other through Task and BufferState.
hetra_add_part(hetra_runtime
  api_calls.cpp core.cpp rank_calls.cpp unobserved.cpp
  check/access_checker.cpp check/checked_run.cpp check/overwrites.cpp
  config/config.cpp config/device_list.cpp
  data/buffer_registry.cpp data/buffer_state.cpp data/device_store.cpp data/exact_sums.cpp
  data/stager.cpp data/transfers.cpp data/whereabouts.cpp
  distributed/blame.cpp distributed/courier.cpp distributed/directory.cpp distributed/division.cpp
  distributed/gpu_shares.cpp distributed/held_views.cpp
  distributed/job_trace.cpp distributed/journal.cpp distributed/launch.cpp distributed/mail.cpp
  distributed/peers.cpp distributed/reductions.cpp distributed/team.cpp distributed/team_tasks.cpp
  execution/dispatcher.cpp execution/job_queues.cpp execution/open_views.cpp execution/strand.cpp
  execution/plans.cpp execution/submitter.cpp execution/unwinding.cpp execution/waits.cpp
  execution/worker_pool.cpp
  graph/access_group.cpp graph/sliced_history.cpp graph/exclusion.cpp graph/failures.cpp
  graph/scope.cpp graph/task.cpp graph/task_pool.cpp
  offload/assignment.cpp offload/chunk_run.cpp offload/coordinator.cpp offload/demand.cpp
  offload/device_table.cpp offload/execution.cpp offload/forecaster.cpp offload/host_call.cpp
  offload/needs.cpp offload/placer.cpp offload/private_copies.cpp offload/programs.cpp
  offload/start_ups.cpp
  offload/tracing.cpp offload/touches.cpp offload/traffic.cpp offload/workload.cpp
  tuner/agreement.cpp tuner/scratch_bench.cpp tuner/search.cpp tuner/tuner.cpp tuner/winners.cpp)
target_include_directories(hetra_runtime PUBLIC .)
target_link_libraries(hetra_runtime
  PUBLIC hetra_interface hetra_kernel hetra_support hetra_tracer hetra_tuning PRIVATE hetra_codegen
          ${CMAKE_DL_LIBS})

if(HETRA_WITH_MPI)
  add_library(hetra_mpi MODULE distributed/mpi/mpi_transport.cpp)
  target_link_libraries(hetra_mpi PRIVATE hetra_interface MPI::MPI_CXX)
  set_target_properties(hetra_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hetra_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
