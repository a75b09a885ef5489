include(CMakePackageConfigHelpers)

# Relative, so that the installed tree can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(hetra_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS hetra_api hetra EXPORT hetra)
install(TARGETS hetra_cli)
install(DIRECTORY api/hetra TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hetra)
install(EXPORT hetra NAMESPACE hetra:: FILE hetra-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/hetra-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/hetra-config.cmake ${PROJECT_BINARY_DIR}/hetra-config-version.cmake
  DESTINATION ${package_dir})
