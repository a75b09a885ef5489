// y = A x, with an iteration for each row: few iterations, each with a long contiguous sum.
#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

constexpr Kernel matvec{"matvec", [](auto i, auto a, auto x, auto y) {
                          y[i] = k::sum(0, x.size(), [&](auto j) { return a(i, j) * x[j]; });
                        }};

class Matvec final : public Problem {
 public:
  static Room room(double n) { return {n * n + 2 * n, n}; }

  explicit Matvec(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        a_(storage_.buffer(Extent{n_, n_})),
        x_(storage_.buffer(Extent{n_})),
        y_(storage_.buffer(Extent{n_})) {
    fill_uniform(setup.runtime, a_, 0);
    fill_uniform(setup.runtime, x_, n_ * n_);
  }

  void launch() override {
    storage_.runtime().parallel_for(n_, matvec, in(a_), in(x_), out(y_), cost(launch_cost()));
  }
  int launches() const override { return 16; }
  Cost launch_cost() const override {
    const auto n = static_cast<double>(n_);
    return {2 * n * n, (n * n + 2 * n) * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(y_); }

  void check(std::span<const double> result) const override {
    Comparison comparison(matvec.name(), result, n_);
    for (Index i = 0; i < n_; ++i) {
      double sum = 0;
      for (Index j = 0; j < n_; ++j) sum += uniform(i * n_ + j) * uniform(n_ * n_ + j);
      // Each of the n additions rounds a sum of at most n.
      comparison.expect(sum, static_cast<double>(n_ * n_) * epsilon);
    }
  }

 private:
  Storage storage_;
  Index n_;
  Buffer<double, 2> a_;
  Buffer<double> x_;
  Buffer<double> y_;
};

}  // namespace

constexpr Entry matvec_entry = entry_for<Matvec>({matvec.name(), 3000});

}  // namespace hetra::kernels
