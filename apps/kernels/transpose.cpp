// B = A^T. Whichever index is the last, one of the two matrices is crossed against its grain.
#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

constexpr Kernel transpose{"transpose", [](auto i, auto j, auto a, auto b) { b(i, j) = a(j, i); }};

class Transpose final : public Problem {
 public:
  static Room room(double n) { return {2 * n * n, n * n}; }

  explicit Transpose(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        a_(storage_.buffer(Extent{n_, n_})),
        b_(storage_.buffer(Extent{n_, n_})) {
    fill_uniform(setup.runtime, a_, 0);
  }

  void launch() override {
    storage_.runtime().parallel_for(b_.extent(), transpose, in(a_), out(b_), cost(launch_cost()));
  }
  int launches() const override { return 8; }
  Cost launch_cost() const override {
    return {0, 2 * static_cast<double>(n_ * n_) * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(b_); }

  void check(std::span<const double> result) const override {
    Comparison comparison(transpose.name(), result, n_ * n_);
    for (Index at = 0; at < n_ * n_; ++at) comparison.expect(uniform(at % n_ * n_ + at / n_), 0);
  }

 private:
  Storage storage_;
  Index n_;
  Buffer<double, 2> a_;
  Buffer<double, 2> b_;
};

}  // namespace

constexpr Entry transpose_entry = entry_for<Transpose>({transpose.name(), 2000});

}  // namespace hetra::kernels
