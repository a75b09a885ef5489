// C = A B, with an iteration for each element of C. Every device needs the whole of B.
#include <algorithm>

#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

constexpr Kernel matmul{"matmul", [](auto i, auto j, auto a, auto b, auto c) {
                          auto sum = k::var(i, 0.0);
                          k::loop(0, a.extent(1), [&](auto l) { sum += a(i, l) * b(l, j); });
                          c(i, j) = sum;
                        }};

class Matmul final : public Problem {
 public:
  static Room room(double n) { return {3 * n * n, 2 * n * n}; }

  explicit Matmul(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        a_(storage_.buffer(Extent{n_, n_})),
        b_(storage_.buffer(Extent{n_, n_})),
        c_(storage_.buffer(Extent{n_, n_})) {
    fill_uniform(setup.runtime, a_, 0);
    fill_uniform(setup.runtime, b_, n_ * n_);
  }

  void launch() override {
    storage_.runtime().parallel_for(c_.extent(), matmul, in(a_), in(b_), out(c_),
                                    cost(launch_cost()));
  }
  Cost launch_cost() const override {
    const auto n = static_cast<double>(n_);
    return {2 * n * n * n, 3 * n * n * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(c_); }

  void check(std::span<const double> result) const override {
    Comparison comparison(matmul.name(), result, n_ * n_);
    const auto n = static_cast<std::size_t>(n_);
    std::vector<double> b(n * n);
    for (std::size_t i = 0; i < n * n; ++i) b[i] = uniform(n * n + i);
    std::vector<double> row(n);
    for (std::size_t i = 0; i < n; ++i) {
      std::ranges::fill(row, 0);
      for (std::size_t l = 0; l < n; ++l) {
        const double a = uniform(i * n + l);
        for (std::size_t j = 0; j < n; ++j) row[j] += a * b[l * n + j];
      }
      // Each of the n additions rounds a sum of at most n.
      for (const double sum : row) comparison.expect(sum, static_cast<double>(n * n) * epsilon);
    }
  }

 private:
  Storage storage_;
  Index n_;
  Buffer<double, 2> a_;
  Buffer<double, 2> b_;
  Buffer<double, 2> c_;
};

}  // namespace

constexpr Entry matmul_entry = entry_for<Matmul>({matmul.name(), 560});

}  // namespace hetra::kernels
