// A program that starts MPI itself, at a level that allows calls from its main thread alone.
#include <hetra/runtime.hpp>

#include <mpi.h>

#include <future>

#include "support/catch.hpp"

TEST_CASE("a runtime is refused on a thread that may not call MPI") {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  REQUIRE(provided == MPI_THREAD_FUNNELED);
  const auto count_ranks = [] { return hetra::Runtime({.devices = "cpu"}).ranks(); };
  CHECK_THROWS_WITH(std::async(std::launch::async, count_ranks).get(),
                    hetra::test::contains("only its main thread may call it"));
  CHECK(count_ranks() == 2);
  MPI_Finalize();
}
