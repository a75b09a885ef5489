// Solves A x = b in place, as LAPACK's dgesv does, with hetra::dense.
#include <hetra/dense/solver.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  std::vector<double> a{0, 1, 4, 2, 1, 0, 1, 3, 1};  // by columns
  std::vector<double> b{7, 12, 7};

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  const hetra::dense::Solver solver(rt);
  solver.lu(solver.wrap(a.data(), 3, 3, 3)).solve(solver.wrap(b.data(), 3, 1, 3));
  try {
    rt.wait();
  } catch (const hetra::dense::Breakdown& error) {
    std::printf("%s\n", error.what());
    return 1;
  }

  std::printf("%g %g %g\n", b[0], b[1], b[2]);
  return std::hypot(b[0] - 1, b[1] - 2, b[2] - 3) < 1e-14 ? 0 : 1;
}
