hetra_add_layer(
  blame.cpp contacts.cpp directory.cpp division.cpp gpu_shares.cpp held_views.cpp interior.cpp
  job_trace.cpp journal.cpp ledger.cpp message_queue.cpp message_tasks.cpp overlaps.cpp owners.cpp
  pages.cpp partition.cpp peers.cpp peers_collectives.cpp rank_group.cpp rank_group_launches.cpp
  rank_group_tasks.cpp reductions.cpp start_up.cpp
  USES hetra_config hetra_workers PRIVATE ${CMAKE_DL_LIBS})

if(HETRA_WITH_MPI)
  add_library(hetra_mpi MODULE mpi/mpi_transport.cpp)
  target_link_libraries(hetra_mpi PRIVATE hetra_interface MPI::MPI_CXX ${CMAKE_DL_LIBS})
  set_target_properties(hetra_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hetra_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
