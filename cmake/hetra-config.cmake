include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/hetra-targets.cmake)

# A component is a library: find_package(hetra COMPONENTS sparse) gives hetra::sparse.
foreach(hetra_component IN LISTS hetra_FIND_COMPONENTS)
  if(TARGET hetra::${hetra_component})
    set(hetra_${hetra_component}_FOUND TRUE)
  elseif(hetra_FIND_REQUIRED_${hetra_component})
    set(hetra_FOUND FALSE)
    set(hetra_NOT_FOUND_MESSAGE "This Hetra has no component '${hetra_component}'. \
There are amr, dense, kernels, roofline and sparse, unless it was built with HETRA_APPS=OFF.")
  endif()
endforeach()
