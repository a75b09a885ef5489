// A program that has started MPI itself gives a runtime to each half of its ranks.
#include <hetra/hetra.hpp>

#include <mpi.h>

#include <cstdio>

using namespace hetra;

// The runtime has to end before MPI does.
Index sum_below(Index n, MPI_Comm comm, Config config) {
  config.communicator = MPI_Comm_c2f(comm);
  Runtime rt{config};
  Index sum = 0;
  rt.parallel_for(n, Kernel{"sum", [](auto i, auto to) { to[0] += i; }},
                  reduce(rt.wrap(&sum, 1), plus), on(blocks(Extent{n}, rt.ranks())));
  rt.wait();
  return sum;
}

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

  const Index n = rank % 2 == 0 ? 1000 : 2000;
  const Index sum = sum_below(n, half, Config::from_args(argc, argv));
  std::printf("rank %d: %lld\n", rank, static_cast<long long>(sum));

  MPI_Comm_free(&half);
  MPI_Finalize();
  return sum == n * (n - 1) / 2 ? 0 : 1;
}
