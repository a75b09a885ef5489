add_subdirectory(bench)
add_subdirectory(trace)
add_subdirectory(cli)
