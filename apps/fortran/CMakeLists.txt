set(fortran_sources hetra_c.f90 hetra_data.f90 hetra_tasks.f90 hetra_solvers.f90 hetra_elements.F90 hetra.f90)
install(FILES ${fortran_sources} hetra_element.inc DESTINATION ${CMAKE_INSTALL_DATADIR}/hetra/fortran)
if(NOT HETRA_WITH_FORTRAN)
  return()
endif()

add_library(hetra_fortran SHARED ${fortran_sources})
add_library(hetra::fortran ALIAS hetra_fortran)
target_link_libraries(hetra_fortran PUBLIC hetra::dense hetra::sparse)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set_target_properties(hetra_fortran PROPERTIES EXPORT_NAME fortran INSTALL_RPATH "$ORIGIN"
  VERSION ${PROJECT_VERSION} SOVERSION ${HETRA_ABI_VERSION} Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(hetra_fortran PUBLIC
  $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}/hetra/fortran>)
# Bodies run on several threads at once, and gfortran would else keep large local arrays in static memory.
target_compile_options(hetra_fortran PUBLIC $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-frecursive>
  PRIVATE "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2008;-Wall;-Wextra;$<$<BOOL:${HETRA_WERROR}>:-Werror>>")
install(TARGETS hetra_fortran EXPORT hetra)
install(DIRECTORY ${modules}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/hetra/fortran FILES_MATCHING PATTERN *.mod)
