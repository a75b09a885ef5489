// y = a x + y, many times over: bound by memory.
#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

constexpr Kernel saxpy{"saxpy", [](auto i, auto a, auto x, auto y) { y[i] = a * x[i] + y[i]; }};

class Saxpy final : public Problem {
 public:
  static Room room(double n) { return {2 * n, n}; }

  explicit Saxpy(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        x_(storage_.buffer(Extent{n_})),
        y_(storage_.buffer(Extent{n_})) {
    fill_uniform(setup.runtime, x_, 0);
    fill_uniform(setup.runtime, y_, n_);
  }

  // The first launch of a repetition also takes back what the last repetition added.
  void launch() override {
    const int before = std::exchange(added_, added_ % launches() + 1);
    storage_.runtime().parallel_for(n_, saxpy, (added_ - before) * factor, in(x_), inout(y_),
                                    cost(launch_cost()));
  }
  int launches() const override { return 48; }
  Cost launch_cost() const override {
    const auto n = static_cast<double>(n_);
    return {2 * n, 3 * n * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(y_); }

  // The inputs have so few bits that nothing is rounded, fused or not.
  void check(std::span<const double> result) const override {
    Comparison comparison(saxpy.name(), result, n_);
    for (Index i = 0; i < n_; ++i) {
      comparison.expect(added_ * factor * uniform(i) + uniform(n_ + i), 0);
    }
  }

 private:
  static constexpr double factor = 0.375;

  Storage storage_;
  Index n_;
  Buffer<double> x_;
  Buffer<double> y_;
  int added_ = 0;  // how many times y holds factor * x
};

}  // namespace

constexpr Entry saxpy_entry = entry_for<Saxpy>({saxpy.name(), 4'000'000});

}  // namespace hetra::kernels
