// Whole dense solves on the CPU, beside the threaded LAPACK that they are built on: small ones, the
// first one of a run, refinement from float, and gemm.
#include <hetra/dense/solver.hpp>

#include <random>

#include "race.hpp"
#include "verdicts.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgesv_(const int*, const int*, double*, const int*, int*, double*, const int*, int*);
void dposv_(const char*, const int*, const int*, double*, const int*, double*, const int*, int*,
            std::size_t);
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
            const double*, const int*, const double*, const int*, const double*, double*,
            const int*, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace hetra::bench {
namespace {

class Race {
 public:
  // A definite matrix needs no exchanges, which flatters LU.
  Race(int order, bool is_definite) : n_(order) {
    std::mt19937 random(1);
    for (double& value : given_) value = 0x1p-32 * double(random()) - 0.5;
    for (Index i = 0; i < n_ && is_definite; ++i) given_[i * (n_ + 1)] += n_;
  }

  void by_lu() { solver_.lu(matrix()).solve(side()); }
  void by_cholesky() { solver_.cholesky(matrix()).solve(side()); }
  void by_refinement() {
    if (solver_.solve_refined(matrix(), side()).fell_back) throw Error("it has fallen back");
  }
  void by_gemm() {
    const auto factor = solver_.wrap(given_.data(), n_, n_, n_);
    solver_.gemm(dense::Operation::none, dense::Operation::none, 1, factor, factor, 0, matrix());
  }
  void by_dgesv() { dgesv_(&n_, &one_, a_.data(), &n_, pivots_.data(), b_.data(), &n_, &info_); }
  void by_dposv() { dposv_("L", &n_, &one_, a_.data(), &n_, b_.data(), &n_, &info_, 1); }
  void by_dgemm() {
    const double alpha = 1;
    const double beta = 0;
    dgemm_("N", "N", &n_, &n_, &n_, &alpha, given_.data(), &n_, given_.data(), &n_, &beta,
           a_.data(), &n_, 1, 1);
  }

  using Call = void (Race::*)();

  double time_of(Call call, bool waits) {
    a_ = given_;
    std::ranges::fill(b_, 1.0);
    return seconds([&] {
      (this->*call)();
      if (waits) runtime_.wait();
    });
  }

  // The median times of the two.
  std::pair<double, double> run(Call own, Call rival) {
    const std::vector<std::function<double()>> rivals{[&] { return time_of(own, true); },
                                                      [&] { return time_of(rival, false); }};
    const auto times = measure::take_turns(
        rivals, {5, n_ > 500 ? 1 : 200, n_ > 500 ? 0 : 20, std::chrono::milliseconds(150)});
    return {median(times[0]), median(times[1])};
  }

 private:
  dense::Matrix<double> matrix() { return solver_.wrap(a_.data(), n_, n_, n_); }
  dense::Matrix<double> side() { return solver_.wrap(b_.data(), n_, 1, n_); }

  int n_;
  int one_ = 1;
  int info_ = 0;
  std::vector<double> given_ = std::vector<double>(std::size_t(n_) * n_);
  std::vector<double> a_;
  std::vector<double> b_ = std::vector<double>(n_);
  std::vector<int> pivots_ = std::vector<int>(n_);
  Runtime runtime_{{.devices = "cpu", .cold = true}};
  dense::Solver solver_{runtime_};
};

void race_solves(const std::vector<std::string>& /*arguments*/, Verdicts& verdicts) {
  Race first(3000, false);
  const double cold = first.time_of(&Race::by_lu, true);
  fmt::print(
      "n = 3000 with an empty cache: the first solve takes {:.3f} s, and the next {:.3f} s\n", cold,
      first.time_of(&Race::by_lu, true));
  for (const int n : {16, 64, 200}) {
    const auto [lu, gesv] = Race(n, false).run(&Race::by_lu, &Race::by_dgesv);
    const auto [cholesky, posv] = Race(n, true).run(&Race::by_cholesky, &Race::by_dposv);
    fmt::print("n = {:3}, us: LU {:.1f}, dgesv {:.1f}; Cholesky {:.1f}, dposv {:.1f}\n", n,
               1e6 * lu, 1e6 * gesv, 1e6 * cholesky, 1e6 * posv);
  }
  const auto [refined, gesv] = Race(4096, false).run(&Race::by_refinement, &Race::by_dgesv);
  fmt::print("n = 4096: refinement {:.3f} s, dgesv {:.3f} s; speed {}\n", refined, gesv,
             verdicts.at_least(gesv / refined, 1.5));
  const auto [gemm, dgemm] = Race(2048, false).run(&Race::by_gemm, &Race::by_dgemm);
  fmt::print("n = 2048: gemm {:.3f} s, dgemm {:.3f} s\n", gemm, dgemm);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::race_solves);
}
