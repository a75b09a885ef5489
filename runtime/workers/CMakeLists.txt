hetra_add_layer(
  dispatcher.cpp job_queues.cpp launch_intake.cpp open_views.cpp submitter.cpp waits.cpp
  worker_pool.cpp
  USES hetra_check hetra_coordinator)
