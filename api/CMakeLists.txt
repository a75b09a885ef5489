add_library(hetra_api INTERFACE)
set_target_properties(hetra_api PROPERTIES EXPORT_NAME api)
target_include_directories(hetra_api INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(hetra_api INTERFACE cxx_std_20)
target_link_libraries(hetra_api INTERFACE Threads::Threads)

# g++ vectorises a kernel only if it has unrolled the short loops in its body, such as one over axes.
# Its limits for that are too low, and no pragma or attribute can raise them. They apply only where
# a function is optimised at -O3, as kernels always are, and never change what code computes.
set(HETRA_UNROLLING --param=max-completely-peeled-insns=4000 --param=max-completely-peel-times=32
  --param=max-peel-branches=400 CACHE INTERNAL "")
target_compile_options(hetra_api INTERFACE
  "$<INSTALL_INTERFACE:$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${HETRA_UNROLLING}>>")
