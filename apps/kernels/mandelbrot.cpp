// Escape counts of an n x n picture: bound by arithmetic, and very uneven from row to row.
//
// Near the set's boundary one different rounding changes a count by hundreds, so no tolerance
// would both allow for fused multiply-adds and mean anything. Every product that meets a sum is
// therefore fused explicitly. That leaves a compiler nothing to fuse, and the counts are exact.
#include <hetra/k.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

// The real axis, where most of the work is, crosses this view a quarter of the way from row 0.
constexpr double view_left = -1.9;
constexpr double view_top = -0.6;
constexpr double view_width = 2.4;
constexpr int most_iterations = 256;
constexpr double flops_of_iteration = 10;

constexpr Kernel mandelbrot{
    "mandelbrot", [](auto i, auto j, auto pixel, auto counts) {
      const auto cx = k::fma(k::cast<double>(j) + 0.5, pixel, view_left);
      const auto cy = k::fma(k::cast<double>(i) + 0.5, pixel, view_top);
      auto x = k::var(i, 0.0);
      auto y = k::var(i, 0.0);
      auto count = k::var(i, 0);
      k::loop_while([&] { return k::all(count < most_iterations, k::fma(x, x, y * y) <= 4); },
                    [&] {
                      const auto next = k::fma(x, x, k::fma(-y, y, cx));
                      y = k::fma(x + x, y, cy);
                      x = next;
                      count += 1;
                    });
      counts(i, j) = k::cast<double>(count);
    }};

int escape_count(Index row, Index column, Index side) {
  const double pixel = view_width / static_cast<double>(side);
  const double cx = std::fma(static_cast<double>(column) + 0.5, pixel, view_left);
  const double cy = std::fma(static_cast<double>(row) + 0.5, pixel, view_top);
  int count = 0;
  for (double x = 0, y = 0; count < most_iterations && std::fma(x, x, y * y) <= 4; ++count) {
    const double old_x = std::exchange(x, std::fma(x, x, std::fma(-y, y, cx)));
    y = std::fma(2 * old_x, y, cy);
  }
  return count;
}

// A summed-area table of the counts of a small picture, which stands for a picture of any size.
class CountTable {
 public:
  // Comparisons make the same problem many times, so each table is kept.
  static const CountTable& of_side(Index side) {
    static std::mutex mutex;
    static std::map<Index, CountTable> tables;
    const std::scoped_lock lock(mutex);
    return tables.try_emplace(side, side).first->second;
  }

  explicit CountTable(Index side)
      : side_(side), sums_(static_cast<std::size_t>((side + 1) * (side + 1))) {
    for (Index i = 0; i < side; ++i) {
      double row = 0;
      for (Index j = 0; j < side; ++j) {
        row += escape_count(i, j, side);
        sums_[place(i + 1, j + 1)] = sums_[place(i, j + 1)] + row;
      }
    }
  }

  // For `box` of an n x n picture.
  Cost cost_of(const Box<2>& box, Index n) const {
    const double scale = static_cast<double>(side_) / static_cast<double>(n);
    const auto before = [&](Index i, Index j) {
      return sum_before(static_cast<double>(i) * scale, static_cast<double>(j) * scale);
    };
    const double sampled = before(box.hi[0], box.hi[1]) - before(box.lo[0], box.hi[1]) -
                           before(box.hi[0], box.lo[1]) + before(box.lo[0], box.lo[1]);
    return {flops_of_iteration * std::max(sampled, 0.0) / (scale * scale),
            static_cast<double>(box.size()) * sizeof(double)};
  }

 private:
  std::size_t place(Index i, Index j) const {
    return static_cast<std::size_t>(i * (side_ + 1) + j);
  }

  double sum_before(double row, double column) const {
    const Index i = std::min(static_cast<Index>(row), side_ - 1);
    const Index j = std::min(static_cast<Index>(column), side_ - 1);
    const auto along = [&](Index at) {
      return std::lerp(sums_[place(at, j)], sums_[place(at, j + 1)],
                       column - static_cast<double>(j));
    };
    return std::lerp(along(i), along(i + 1), row - static_cast<double>(i));
  }

  Index side_;
  std::vector<double> sums_;
};

class Mandelbrot final : public Problem {
 public:
  static Room room(double n) { return {n * n, n * n}; }

  explicit Mandelbrot(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        counts_(storage_.buffer(Extent{n_, n_})),
        estimate_(CountTable::of_side(std::min(n_, estimating_side)).cost_of({{}, {n_, n_}}, n_)) {}

  // Policies are told only the estimated total, as if every pixel cost the same.
  void launch() override {
    storage_.runtime().parallel_for(
        counts_.extent(), mandelbrot, view_width / static_cast<double>(n_), out(counts_),
        cost(estimate_), simulated_cost([n = n_](const Box<2>& chunk) {
          return CountTable::of_side(std::min(n, simulating_side)).cost_of(chunk, n);
        }));
  }
  Cost launch_cost() const override { return estimate_; }

  std::vector<double> result() const override { return storage_.copy_of(counts_); }

  void check(std::span<const double> result) const override {
    Comparison comparison(mandelbrot.name(), result, n_ * n_);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) comparison.expect(escape_count(i, j, n_), 0);
    }
  }

 private:
  static constexpr Index estimating_side = 32;
  static constexpr Index simulating_side = 512;

  Storage storage_;
  Index n_;
  Buffer<double, 2> counts_;
  Cost estimate_;
};

}  // namespace

constexpr Entry mandelbrot_entry = entry_for<Mandelbrot>({mandelbrot.name(), 1024});

}  // namespace hetra::kernels
