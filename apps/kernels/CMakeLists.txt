add_library(hetra_kernels SHARED
  catalogue.cpp
  cholesky.cpp
  inputs.cpp
  jacobi.cpp
  mandelbrot.cpp
  matmul.cpp
  nbody.cpp
  perlin.cpp
  results.cpp
  saxpy.cpp
  storage.cpp)
add_library(hetra::kernels ALIAS hetra_kernels)
target_compile_options(hetra_kernels PRIVATE -fno-semantic-interposition -fno-math-errno)
target_link_libraries(hetra_kernels PUBLIC hetra::hetra PRIVATE hetra_apps_common fmt::fmt)
target_link_options(hetra_kernels PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(hetra_kernels PROPERTIES
  EXPORT_NAME kernels VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
