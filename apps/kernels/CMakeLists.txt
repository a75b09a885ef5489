hetra_add_app(kernels
  catalogue.cpp cholesky.cpp histogram.cpp inputs.cpp jacobi.cpp mandelbrot.cpp matmul.cpp
  matvec.cpp nbody.cpp perlin.cpp results.cpp saxpy.cpp storage.cpp transpose.cpp)
target_compile_options(hetra_kernels PRIVATE -fno-math-errno)
target_link_libraries(hetra_kernels PRIVATE hetra_apps_common)
hetra_optimise(2 hetra_kernels)
