# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The bodies are compiled with the program")
project(hetra_fortran_examples Fortran)
option(OWN_MODULE "Compile Hetra's module here, as another compiler than Hetra's has to" OFF)
find_package(hetra 1.1 REQUIRED COMPONENTS dense sparse)

set(module hetra::fortran)
if(OWN_MODULE OR NOT TARGET hetra::fortran)
  set(module hetra_module)
  add_library(hetra_module STATIC ${hetra_FORTRAN_SOURCES})
  target_link_libraries(hetra_module PUBLIC hetra::dense hetra::sparse)
endif()

enable_testing()
foreach(example cholesky heat)
  add_executable(${example} ${example}.f90)
  target_link_libraries(${example} PRIVATE ${module})
  # Each checks its own result, and --hetra-check what it has declared.
  add_test(NAME ${example} COMMAND ${example})
  add_test(NAME ${example}.checked COMMAND ${example} --hetra-check)
endforeach()
add_test(NAME heat.tiled COMMAND heat --hetra-devices=cpu --hetra-tiling=128K)
add_test(NAME heat.shared COMMAND heat --hetra-simulate=workstation --hetra-split=static)
