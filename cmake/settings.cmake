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
set(cxx_flags -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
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
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")

# One part of libhetra. A part sees only the headers of the targets that it links, so an include
# that crosses the layers does not compile. Unit tests link the parts directly.
function(hetra_add_part name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${name} PUBLIC hetra_api PRIVATE fmt::fmt)
  set_property(GLOBAL APPEND PROPERTY HETRA_PARTS ${name})
endfunction()
