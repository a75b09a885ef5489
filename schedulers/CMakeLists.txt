hetra_add_part(hetra_schedulers
  placement/central.cpp placement/device_queue.cpp placement/frugality.cpp placement/heft.cpp placement/random.cpp
  placement/task_times.cpp placement/work_stealing.cpp
  splitting/auto.cpp splitting/contested_split.cpp splitting/standing_partition.cpp
  splitting/data_follower.cpp splitting/exploring_split.cpp splitting/forecasts.cpp
  splitting/portions.cpp splitting/partition.cpp splitting/random.cpp
  splitting/self_scheduling.cpp splitting/static.cpp splitting/trial.cpp)
target_include_directories(hetra_schedulers PUBLIC .)

# The only part that names the policies. They themselves see nothing but the public headers.
hetra_add_part(hetra_policies builtin.cpp)
target_link_libraries(hetra_policies PRIVATE hetra_interface hetra_schedulers)
hetra_optimise(2 hetra_policies hetra_schedulers)
