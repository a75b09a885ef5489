// y = A x on all devices, with hetra::sparse.
#include <hetra/hetra.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  // hetra::sparse::load_matrix reads one from a Matrix Market file.
  const hetra::sparse::Csr<float> csr{.rows = 3,
                                      .cols = 4,
                                      .starts = {0, 2, 3, 5},
                                      .columns = {0, 3, 1, 0, 2},
                                      .values = {1, 2, 3, 4, 5}};
  const std::vector<float> x{1, 10, 100, 1000};
  std::vector<float> y(3);

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  const hetra::sparse::SparseMatrix a(rt, csr);
  a.multiply(rt.wrap(x), rt.wrap(y));
  rt.wait();

  std::printf("%g %g %g\n", y[0], y[1], y[2]);
  return y == std::vector<float>{2001, 30, 504} ? 0 : 1;
}
