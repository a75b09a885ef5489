hetra_add_layer(
  chain_finder.cpp chain_history.cpp chain_run.cpp chains.cpp dispatcher.cpp
  dispatcher_retirement.cpp job_queues.cpp launch_intake.cpp open_views.cpp submitter.cpp tiling_cache.cpp waits.cpp worker_pool.cpp
  USES hetra_check hetra_coordinator hetra_tiling)
