hetra_add_part(hetra_c
  arguments.cpp binding.cpp buffers.cpp conversions.cpp errors.cpp launches.cpp runtime.cpp tasks.cpp)
target_link_libraries(hetra_c PRIVATE hetra_graph hetra_support)
hetra_optimise(2 hetra_c)
