# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The bodies are compiled with the program")
project(hetra_c_examples C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
find_package(hetra 1.1 REQUIRED)

enable_testing()
foreach(example cholesky heat)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE hetra::hetra m)
  # Each checks its own result, and --hetra-check what it has declared.
  add_test(NAME ${example} COMMAND ${example})
  add_test(NAME ${example}.checked COMMAND ${example} --hetra-check)
endforeach()
add_test(NAME heat.tiled COMMAND heat --hetra-devices=cpu --hetra-tiling=128K)
add_test(NAME heat.shared COMMAND heat --hetra-simulate=workstation --hetra-split=static)
