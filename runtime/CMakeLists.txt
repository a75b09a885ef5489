# What a back end may see of the runtime.
add_library(hetra_interface INTERFACE)
target_include_directories(hetra_interface INTERFACE interface)
target_link_libraries(hetra_interface INTERFACE hetra_api)

# Each of these uses only those before it.
foreach(layer support json config cache trace compiler models memory graph launch energy check plan
        issue loops coordinator tiling workers ranks)
  add_subdirectory(${layer})
endforeach()

add_subdirectory(c)

hetra_add_part(hetra_runtime
  api_calls.cpp core.cpp group_part.cpp joint_file.cpp placement.cpp rank_calls.cpp
  site.cpp unobserved.cpp unwinding.cpp)
target_link_libraries(hetra_runtime PUBLIC hetra_energy hetra_ranks)
hetra_optimise(2 hetra_tracer hetra_coordinator hetra_issue hetra_plan hetra_ranks hetra_models hetra_loops)
hetra_optimise(1 hetra_cache hetra_check hetra_compiler hetra_config hetra_energy hetra_json)
