include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Sources stay compatible, but a new option changes the size of Config.
set(HETRA_ABI_VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# For C++ only, because nvcc rejects these flags.
set(cxx_flags -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Wno-psabi)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It reports what libstdc++ 12's own std::stable_sort calls.
  list(APPEND cxx_flags -Wno-deprecated-declarations)
endif()
if(HETRA_WERROR)
  list(APPEND cxx_flags -Werror)
endif()
if(HETRA_SANITIZE)
  list(APPEND cxx_flags -fsanitize=${HETRA_SANITIZE} -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HETRA_SANITIZE})
  # This halves the time of the build. AddressSanitizer catches most of what these three would.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND HETRA_SANITIZE MATCHES address)
    list(APPEND cxx_flags -fno-sanitize=null,vptr,pointer-overflow
         --param=asan-instrumentation-with-call-threshold=0)
  endif()
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")
# g++ spends a tenth of a unity file's time on collecting its garbage. Up to 1 GiB, it then does not.
add_compile_options(
  "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:--param=ggc-min-heapsize=1048576>")

# hetra_optimise(LEVEL TARGET...) lowers g++'s level in a release build, which -O3 would make longer
# than a user should wait. Level 2 is for code that has no long loops, and 1 for code that is never
# hot. Portable kernels are optimised in full at either.
function(hetra_optimise level)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE
      $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O${level} -fvect-cost-model=dynamic>)
    # Each further unity file would compile the same headers again.
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    if(level EQUAL 1)
      target_compile_definitions(${target} PRIVATE HETRA_BELOW_O2)
    endif()
  endforeach()
endfunction()

# One part of libhetra. A part sees only the headers of the targets that it links, so an include
# that crosses the layers does not compile. Unit tests link the parts directly.
function(hetra_add_part name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${name} PUBLIC hetra_api PRIVATE fmt::fmt)
  set_property(GLOBAL APPEND PROPERTY HETRA_PARTS ${name})
endfunction()

# hetra_add_layer([NAME name] SOURCES... [USES targets...] [PRIVATE targets...]) makes the current
# folder of runtime/ a part. Its headers are included as "folder/name.hpp". The include path is a
# folder with one link in it, since runtime/ itself would show every other layer too.
function(hetra_add_layer)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME" "USES;PRIVATE")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(name ${folder})
  if(arg_NAME)
    set(name ${arg_NAME})
  endif()
  set(headers ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${folder} SYMBOLIC)
  hetra_add_part(hetra_${name} ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(hetra_${name} PUBLIC ${headers})
  target_link_libraries(hetra_${name} PUBLIC hetra_interface ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()
