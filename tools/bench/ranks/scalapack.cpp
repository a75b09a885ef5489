// scalapack cholesky|lu N, under mpirun: ScaLAPACK's seconds at its best grid and block, as JSON.
#include <hetra/sparse/load.hpp>

#include <fmt/core.h>
#include <mpi.h>

#include <array>
#include <cmath>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the library's names
extern "C" {
void Cblacs_get(int, int, int*);
void Cblacs_gridinit(int*, const char*, int, int);
void Cblacs_gridinfo(int, int*, int*, int*, int*);
void Cblacs_gridexit(int);
void pdpotrf_(const char*, const int*, double*, const int*, const int*, const int*, int*,
              std::size_t);
void pdgetrf_(const int*, const int*, double*, const int*, const int*, const int*, int*, int*);
}
// NOLINTEND(readability-identifier-naming)

namespace {

std::vector<int> indices_of(int n, int block, int place, int places) {
  std::vector<int> own;
  for (int i = 0; i < n; ++i) {
    if (i / block % places == place) own.push_back(i);
  }
  return own;
}

double factorise(bool is_cholesky, int n, int block, int grid_rows, int grid_cols) {
  int context = 0;
  int row = 0;
  int col = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "R", grid_rows, grid_cols);
  Cblacs_gridinfo(context, &grid_rows, &grid_cols, &row, &col);
  const std::vector<int> rows = indices_of(n, block, row, grid_rows);
  const auto source =
      hetra::sparse::dense_generator(fmt::format("{}:{}", is_cholesky ? "spd" : "random", n))
          .value();
  std::vector<double> a;
  for (const int j : indices_of(n, block, col, grid_cols)) {
    for (const int i : rows) a.push_back(source.element(n, i, j));
  }
  const std::array descriptor{
      1, context, n, n, block, block, 0, 0, std::max(1, static_cast<int>(rows.size()))};
  std::vector<int> pivots(rows.size() + block);
  const int one = 1;
  int info = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  if (is_cholesky) {
    pdpotrf_("L", &n, a.data(), &one, &one, descriptor.data(), &info, 1);
  } else {
    pdgetrf_(&n, &n, a.data(), &one, &one, descriptor.data(), pivots.data(), &info);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = MPI_Wtime() - start;
  if (info != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  Cblacs_gridexit(context);
  return seconds;
}

}  // namespace

// Without BLOCK and GRID_ROWS it tries them all.
int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool is_cholesky = arguments.at(0) == "cholesky";
  const int n = std::stoi(arguments.at(1));
  const bool is_given = arguments.size() == 4;
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  factorise(is_cholesky, 1024, 128, 1, ranks);
  double least = INFINITY;
  std::string best;
  for (const int rows : is_given ? std::vector{std::stoi(arguments[3])} : std::vector{1, ranks}) {
    for (const int block :
         is_given ? std::vector{std::stoi(arguments[2])} : std::vector{64, 128, 192, 256, 384}) {
      const double seconds = factorise(is_cholesky, n, block, rows, ranks / rows);
      if (seconds < least) best = fmt::format("{} {}", block, rows);
      least = std::min(least, seconds);
    }
  }
  if (rank == 0) fmt::print("{{\"seconds\":{},\"best\":\"{}\"}}\n", least, best);
  MPI_Finalize();
} catch (const std::exception&) {
  std::fputs("Usage: scalapack cholesky|lu N [BLOCK GRID_ROWS]\n", stderr);
  return 2;
}
