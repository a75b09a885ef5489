# A client that builds Hetra as a part of itself, from the repository HETRA_URL at HETRA_COMMIT.
cmake_minimum_required(VERSION 3.22)
project(fetching_client CXX)

include(FetchContent)
FetchContent_Declare(hetra GIT_REPOSITORY ${HETRA_URL} GIT_TAG ${HETRA_COMMIT})
FetchContent_MakeAvailable(hetra)

add_executable(portable_kernel ${hetra_SOURCE_DIR}/examples/portable_kernel.cpp)
target_link_libraries(portable_kernel PRIVATE hetra::hetra)
add_executable(dense_solve ${hetra_SOURCE_DIR}/examples/dense_solve.cpp)
target_link_libraries(dense_solve PRIVATE hetra::dense)
