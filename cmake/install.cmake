# Every installed path is relative, so that the tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS hetra_api hetra EXPORT hetra)
install(DIRECTORY api/hetra TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(TARGET hetra_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(hetra_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS hetra_cli)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hetra)
install(EXPORT hetra NAMESPACE hetra:: FILE hetra-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/hetra-config-version.cmake
  COMPATIBILITY SameMajorVersion)
file(RELATIVE_PATH package_to_data ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/hetra ${CMAKE_INSTALL_FULL_DATADIR})
configure_file(cmake/hetra-config.cmake package/hetra-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/hetra-config.cmake ${PROJECT_BINARY_DIR}/hetra-config-version.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_property(apps GLOBAL PROPERTY HETRA_APP_LIBRARIES)
set(pc_requires "")
# pkg-config cannot tell the compilers apart, and clang++ would warn of g++'s parameters.
list(JOIN HETRA_UNROLLING " " pc_flags)
string(APPEND pc_flags " -Wno-unused-command-line-argument")
foreach(library hetra ${apps})
  string(REPLACE _ - pc_name ${library})
  configure_file(cmake/hetra.pc.in pkgconfig/${pc_name}.pc @ONLY)
  set(pc_requires hetra)
  set(pc_flags "")
endforeach()
if(HETRA_WITH_FORTRAN)
  set(library hetra_fortran)
  set(pc_name hetra-fortran)
  set(pc_flags "-I\${libdir}/hetra/fortran")
  configure_file(cmake/hetra.pc.in pkgconfig/${pc_name}.pc @ONLY)
endif()
install(DIRECTORY ${PROJECT_BINARY_DIR}/pkgconfig TYPE LIB)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Hetra project" CACHE STRING "The maintainer of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION "Its libraries and headers, the hetra command, and the manual.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  if(TARGET hetra_dense_cuda)
    # dpkg must find each library that a module names. The driver is not there without a GPU, and
    # the package must not depend on it, so the toolkit's stub stands in.
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/cuda_stub)
    configure_file(${CUDA_cuda_driver_LIBRARY} cuda_stub/libcuda.so.1 COPYONLY)
  endif()
  # It is opened at run time, so dpkg does not see it.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
  include(CPack)
endif()
