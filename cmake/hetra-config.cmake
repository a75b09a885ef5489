include(CMakeFindDependencyMacro)
if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
  find_dependency(Threads)
elseif(NOT TARGET Threads::Threads)
  # CMake cannot look for them with Fortran alone, and only the C++ headers need them.
  add_library(Threads::Threads INTERFACE IMPORTED)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/hetra-targets.cmake)

# For a Fortran compiler that cannot read the installed module.
file(GLOB hetra_FORTRAN_SOURCES "${CMAKE_CURRENT_LIST_DIR}/@package_to_data@/hetra/fortran/*.[fF]90")

# A component is a library: find_package(hetra COMPONENTS sparse) gives hetra::sparse.
foreach(hetra_component IN LISTS hetra_FIND_COMPONENTS)
  if(TARGET hetra::${hetra_component})
    set(hetra_${hetra_component}_FOUND TRUE)
  elseif(hetra_FIND_REQUIRED_${hetra_component})
    set(hetra_FOUND FALSE)
    set(hetra_NOT_FOUND_MESSAGE "This Hetra has no component '${hetra_component}'. \
There are amr, dense, kernels, roofline and sparse, unless it was built with HETRA_APPS=OFF, \
and fortran if it was built with a Fortran compiler.")
  endif()
endforeach()
