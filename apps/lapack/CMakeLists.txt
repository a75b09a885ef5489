hetra_add_app(lapack exports.cpp host.cpp)
target_link_libraries(hetra_lapack PRIVATE hetra::dense hetra_system_lapack ${CMAKE_DL_LIBS})
target_compile_options(hetra_lapack PRIVATE $<$<CONFIG:Release>:-O1>)
