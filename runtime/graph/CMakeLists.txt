hetra_add_layer(
  access_group.cpp exclusion.cpp failures.cpp scope.cpp sliced_history.cpp task.cpp task_pool.cpp
  USES hetra_memory hetra_tracer)
