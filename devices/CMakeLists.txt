add_subdirectory(common)
add_subdirectory(cpu)
add_subdirectory(simulated)

# Only these two name the back ends.
hetra_add_part(hetra_devices builtin.cpp)
target_link_libraries(hetra_devices PRIVATE hetra_cpu hetra_device_common hetra_simulated)
add_executable(hetra_compiler_process compiler_main.cpp)
target_link_libraries(hetra_compiler_process PRIVATE hetra_device_common)
foreach(kind opencl cuda)
  string(TOUPPER HETRA_WITH_${kind} is_built)
  if(${is_built})
    add_subdirectory(${kind})
    foreach(target hetra_devices hetra_compiler_process)
      target_link_libraries(${target} PRIVATE hetra_${kind})
      target_compile_definitions(${target} PRIVATE ${is_built})
    endforeach()
  endif()
endforeach()
if(HETRA_WITH_OPENCL)
  target_include_directories(hetra_compiler_process SYSTEM PRIVATE ${HETRA_OPENCL_INCLUDE_DIR})
endif()

# libhetra starts it from its own folder. The name has the version, as the library's does.
set(compiler_program hetra-compiler-${PROJECT_VERSION})
target_compile_definitions(hetra_device_common PRIVATE HETRA_COMPILER_PROGRAM="${compiler_program}")
set_target_properties(hetra_compiler_process PROPERTIES
  OUTPUT_NAME ${compiler_program} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS hetra_compiler_process DESTINATION ${CMAKE_INSTALL_LIBDIR})
