hetra_add_app(lapack exports.cpp host.cpp)
target_link_libraries(hetra_lapack PRIVATE hetra::dense hetra_system_lapack ${CMAKE_DL_LIBS})
hetra_optimise(2 hetra_lapack)
