hetra_add_part(hetra_schedulers
  placement/priority.cpp placement/random.cpp
  splitting/auto.cpp splitting/exploring_split.cpp splitting/fixed_split.cpp splitting/static.cpp
  splitting/random.cpp)
target_include_directories(hetra_schedulers PUBLIC .)
