// Jacobi sweeps for Poisson's equation on an n x n grid inside a border of zeros: bound by memory.
// Each sweep reads what the last one wrote, so devices exchange a row of halo every launch.
#include <hetra/k.hpp>

#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

auto source_at(const auto& i, const auto& j) {
  return k::cast<double>(k::cast<int>((3 * i + 5 * j) & 31));
}

constexpr Kernel clear_grid{"clear grid", [](auto i, auto j, auto u) { u(i, j) = 0.0; }};

constexpr Kernel jacobi{
    "jacobi", [](auto i, auto j, auto weight, auto u, auto v) {
      v(i, j) = weight * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) + source_at(i, j);
    }};

class Jacobi final : public Problem {
 public:
  static Room room(double n) { return {2 * (n + 2) * (n + 2), 3 * (n + 2) * (n + 2)}; }

  explicit Jacobi(const Setup& setup)
      : storage_(setup), n_(setup.size), inside_{{1, 1}, {n_ + 1, n_ + 1}} {
    for (Buffer<double, 2>* grid : {&current_, &next_}) {
      *grid = storage_.buffer(Extent{n_ + 2, n_ + 2});
      setup.runtime.parallel_for(grid->extent(), clear_grid, out(*grid), on(DeviceKind::cpu));
    }
  }

  // A weight of 0 starts a repetition from a guess of 0, with no other kernel to move the data.
  void launch() override {
    sweeps_ = sweeps_ % launches() + 1;
    storage_.runtime().parallel_for(inside_, jacobi, sweeps_ == 1 ? 0.0 : 0.25, in(current_),
                                    out(next_), cost(launch_cost()));
    std::swap(current_, next_);
  }
  int launches() const override { return 48; }
  Cost launch_cost() const override {
    const auto cells = static_cast<double>(inside_.size());
    return {5 * cells, 2 * cells * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(current_.slice(inside_)); }

  void check(std::span<const double> result) const override {
    Comparison comparison(jacobi.name(), result, n_ * n_);
    const auto side = static_cast<std::size_t>(n_ + 2);
    std::vector<double> u(side * side);
    std::vector<double> v(side * side);
    const auto for_each_cell = [side](const auto& visit) {
      for (std::size_t i = 1; i + 1 < side; ++i) {
        for (std::size_t j = 1; j + 1 < side; ++j) visit(i * side + j, source_at(i, j));
      }
    };
    for (int sweep = 0; sweep < sweeps_; ++sweep) {
      for_each_cell([&](std::size_t at, double source) {
        v[at] = (u[at - side] + u[at + side] + u[at - 1] + u[at + 1]) / 4 + source;
      });
      u.swap(v);
    }
    // No term is negative, so each sweep adds at most a few roundings to the relative error.
    for_each_cell(
        [&](std::size_t at, double) { comparison.expect(u[at], 4 * sweeps_ * epsilon * u[at]); });
  }

 private:
  Storage storage_;
  Index n_;
  Box<2> inside_;
  Buffer<double, 2> current_;
  Buffer<double, 2> next_;
  int sweeps_ = 0;  // since the repetition began
};

}  // namespace

constexpr Entry jacobi_entry = entry_for<Jacobi>({jacobi.name(), 2000});

}  // namespace hetra::kernels
