function(hetra_compile_as_app target)
  target_include_directories(${target} PRIVATE .)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition
    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/apps=hetra)  # errors and traces name its lines
  # g++ takes a source that a unity file includes for a header, and warns of its unnamed namespace.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_link_libraries(${target} PUBLIC hetra::hetra PRIVATE fmt::fmt)
endfunction()

# An installed library, hetra::NAME, that is a client of the public API like any other.
function(hetra_add_app name)
  add_library(hetra_${name} SHARED ${ARGN})
  add_library(hetra::${name} ALIAS hetra_${name})
  hetra_compile_as_app(hetra_${name})
  target_link_options(hetra_${name} PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(hetra_${name} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH "$ORIGIN"
    VERSION ${PROJECT_VERSION} SOVERSION ${HETRA_ABI_VERSION})
  install(TARGETS hetra_${name} EXPORT hetra)
  set_property(GLOBAL APPEND PROPERTY HETRA_APP_LIBRARIES hetra_${name})
endfunction()

add_subdirectory(common)
add_subdirectory(amr)
add_subdirectory(dense)
add_subdirectory(kernels)
add_subdirectory(lapack)
add_subdirectory(roofline)
add_subdirectory(sparse)
add_subdirectory(fortran)
