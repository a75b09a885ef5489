// An n x n picture of fractal gradient noise: even arithmetic, and look-ups in a small table.
#include <cmath>

#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

constexpr int octaves = 8;
constexpr double coarsest_cells = 5;  // across the picture; each octave has twice as many
constexpr Index gradient_count = 256;

// Which of the gradients a point of the lattice has.
auto gradient_at(const auto& column, const auto& row) {
  return k::cast<Index>(hashed(column + 7919 * row) >> 24);
}

auto gradient_noise(const auto& x, const auto& y, const auto& gradients) {
  const auto column = k::cast<int>(x);
  const auto row = k::cast<int>(y);
  const auto dx = x - column;
  const auto dy = y - row;
  const auto ramp = [&](int right, int down) {
    const auto g = gradient_at(column + right, row + down);
    return gradients(g, 0) * (dx - right) + gradients(g, 1) * (dy - down);
  };
  const auto fade = [](const auto& t) { return t * t * t * (t * (t * 6 - 15) + 10); };
  const auto blend = [](const auto& a, const auto& b, const auto& t) { return a + t * (b - a); };
  const auto across = fade(dx);
  return blend(blend(ramp(0, 0), ramp(1, 0), across), blend(ramp(0, 1), ramp(1, 1), across),
               fade(dy));
}

constexpr Kernel perlin{"perlin", [](auto i, auto j, auto pixel, auto gradients, auto picture) {
                          auto x = (k::cast<double>(j) + 0.5) * pixel;
                          auto y = (k::cast<double>(i) + 0.5) * pixel;
                          auto amplitude = k::var(i, 1.0);
                          auto total = k::var(i, 0.0);
                          k::loop(0, k::var(i, octaves), [&](auto) {
                            total += amplitude * gradient_noise(x, y, gradients);
                            amplitude *= 0.5;
                            x *= 2;
                            y *= 2;
                          });
                          picture(i, j) = total;
                        }};

// The same noise, as a weighted sum over the corners of the cell.
double reference_noise(double x, double y) {
  const auto weight = [](double offset) {
    const double t = 1 - std::abs(offset);
    return t * t * t * (10 - 15 * t + 6 * t * t);
  };
  double sum = 0;
  for (const int row : {static_cast<int>(y), static_cast<int>(y) + 1}) {
    for (const int column : {static_cast<int>(x), static_cast<int>(x) + 1}) {
      const Index key = 2 * gradient_at(column, row);
      const double dx = x - column;
      const double dy = y - row;
      sum += weight(dx) * weight(dy) * (uniform(key) * dx + uniform(key + 1) * dy);
    }
  }
  return sum;
}

class Perlin final : public Problem {
 public:
  static Room room(double n) { return {n * n + 2 * gradient_count, n * n}; }

  explicit Perlin(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        pixel_(coarsest_cells / static_cast<double>(n_)),
        gradients_(storage_.buffer(Extent{gradient_count, 2})),
        picture_(storage_.buffer(Extent{n_, n_})) {
    fill_uniform(setup.runtime, gradients_, 0);
  }

  void launch() override {
    storage_.runtime().parallel_for(picture_.extent(), perlin, pixel_, in(gradients_),
                                    out(picture_), cost(launch_cost()));
  }
  // An octave has 4 flops of offsets, 12 of ramps, 14 of fades, 9 of blends and 5 in the loop.
  Cost launch_cost() const override {
    const auto pixels = static_cast<double>(picture_.size());
    return {44 * octaves * pixels, pixels * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(picture_); }

  // The noise is continuous, so it does no harm if rounding moves a point into the next cell.
  void check(std::span<const double> result) const override {
    Comparison comparison(perlin.name(), result, n_ * n_);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) {
        double total = 0;
        for (int octave = 0; octave < octaves; ++octave) {
          const double frequency = 1 << octave;
          total += reference_noise((static_cast<double>(j) + 0.5) * pixel_ * frequency,
                                   (static_cast<double>(i) + 0.5) * pixel_ * frequency) /
                   frequency;
        }
        comparison.expect(total, 1e-12);
      }
    }
  }

 private:
  Storage storage_;
  Index n_;
  double pixel_;
  Buffer<double, 2> gradients_;
  Buffer<double, 2> picture_;
};

}  // namespace

constexpr Entry perlin_entry = entry_for<Perlin>({perlin.name(), 1280});

}  // namespace hetra::kernels
