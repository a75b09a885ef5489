# libhetra is shared, so that a client needs none of its dependencies to build.
get_property(parts GLOBAL PROPERTY HETRA_PARTS)
add_library(hetra SHARED)
add_library(hetra::hetra ALIAS hetra)
foreach(part IN LISTS parts)
  target_sources(hetra PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()
target_link_libraries(hetra PUBLIC hetra_api PRIVATE ${parts})
# It has a handler for the exit of the process, so dlclose() must not unload it.
target_link_options(hetra PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(hetra PROPERTIES
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${HETRA_ABI_VERSION})

add_dependencies(hetra hetra_compiler_process)
# It opens this module by name, from its own folder.
if(HETRA_WITH_MPI)
  add_dependencies(hetra hetra_mpi)
  set_target_properties(hetra PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
endif()
