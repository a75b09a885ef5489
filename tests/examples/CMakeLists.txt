set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/examples)
if(NOT HETRA_WITH_OPENCL)
  set(CMAKE_DISABLE_FIND_PACKAGE_OpenCL ON)
endif()
if(NOT HETRA_WITH_CUDA OR HETRA_SANITIZE)
  set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)
endif()
if(NOT HETRA_WITH_MPI)
  set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
endif()
# As the installed package would give them.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${HETRA_UNROLLING}>")
add_subdirectory(${PROJECT_SOURCE_DIR}/examples programs)

# Each example checks its own result. A fixed split makes sure that every variant runs.
set(devices cpu)
if(HETRA_WITH_OPENCL)
  set(devices cpu,opencl --hetra-split=static:0.5,0.5)
endif()
foreach(example portable_kernel tasks cpu_variant opencl_source opencl_queue sparse_product
                shallow_water alignment image_filter kmeans molecular_dynamics
                lattice_boltzmann monte_carlo_lookup)
  if(TARGET ${example})
    hetra_add_test(examples.${example} COMMAND ${example} --hetra-devices ${devices})
    set_tests_properties(examples.${example} PROPERTIES FAIL_REGULAR_EXPRESSION "ran 0 iterations")
  endif()
endforeach()

hetra_add_test(examples.dense_solve COMMAND dense_solve --hetra-devices=cpu)
hetra_add_mpi_test(examples.heat_on_ranks 2 COMMAND heat_on_ranks --hetra-devices=cpu)
hetra_add_mpi_test(examples.kmeans_on_ranks 3 COMMAND kmeans --hetra-devices=cpu)
hetra_add_mpi_test(examples.inside_mpi 4 COMMAND inside_mpi --hetra-devices=cpu)

hetra_add_test(examples.own_policies COMMAND own_policies --hetra-split=factoring
  --hetra-scheduler=longest --hetra-simulate=laptop --hetra-explain)
set_tests_properties(examples.own_policies PROPERTIES
  PASS_REGULAR_EXPRESSION "why: longest first.*why: factoring.*total 4999950000")

if(TARGET cuda_variant)
  hetra_add_test(examples.cuda_variant COMMAND cuda_variant --hetra-split=static LABELS gpu)
endif()
