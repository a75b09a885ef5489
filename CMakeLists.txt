cmake_minimum_required(VERSION 3.22)
project(hetra VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A task runtime for CPUs, CUDA and OpenCL devices")

option(HETRA_CUDA "Build the CUDA back end if the toolkit is found" ON)
option(HETRA_OPENCL "Build the OpenCL back end if its headers are found" ON)
option(HETRA_MPI "Build for several ranks if MPI is found" ON)
option(HETRA_TESTS "Build the tests and examples" OFF)
option(HETRA_BENCHMARKS "Build the benchmarks" OFF)
option(HETRA_WERROR "Treat compiler warnings as errors" OFF)
set(HETRA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as thread or address,undefined")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(api)
add_subdirectory(runtime)
add_subdirectory(schedulers)
add_subdirectory(devices)
add_subdirectory(registry)
include(cmake/library.cmake)
add_subdirectory(apps)
add_subdirectory(tools)
include(cmake/install.cmake)

if(HETRA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
