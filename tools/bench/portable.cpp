// Portable kernels on one core, beside the same loops written by hand. The kernels are compiled
// as a user's would be, with -O2, and the loops with -O3 for this very processor.
#include <hetra/hetra.hpp>

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "by_hand.hpp"
#include "race.hpp"

namespace hetra::bench {
namespace {

constexpr Kernel saxpy{"saxpy", [](auto i, auto a, auto x, auto y) { y[i] = a * x[i] + y[i]; }};

constexpr Kernel jacobi{"jacobi", [](auto i, auto j, auto u, auto v) {
                          v(i, j) = 0.25F * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
                        }};

constexpr Kernel horner{"horner", [](auto i, auto x, auto y) {
                          auto sum = k::var(i, 1.0F);
                          k::loop(0, 16, [&](auto) { sum = sum * x[i] + 0.5F; });
                          y[i] = sum;
                        }};

constexpr Kernel window{"window", [](auto i, auto width, auto x, auto y) {
                          y[i] = k::sum(i, i + width, [&](auto j) { return x[j]; });
                        }};

constexpr Kernel matvec{"matvec", [](auto i, auto n, auto a, auto x, auto y) {
                          y[i] = k::sum(0, n, [&](auto j) { return a(i, j) * x[j]; });
                        }};

class Bench {
 public:
  explicit Bench(Index side) : side_(side), size_(side * side), x_(size_), y_(size_) {
    for (Index i = 0; i < size_; ++i) x_[i] = static_cast<float>(i % 97) / 128;
  }

  void run() {
    const float* x = x_.data();
    float* y = y_.data();
    run_on_lines(x, y);
    run_on_rows(x, y);
    const auto u = runtime_.wrap(x_, Extent{side_, side_});
    const auto v = runtime_.wrap(y_, Extent{side_, side_});
    const Box<2> inside{{1, 1}, {side_ - 1, side_ - 1}};
    compare(
        "jacobi", [&] { runtime_.parallel_for(inside, jacobi, in(u), out(v)); },
        [&] { jacobi_by_hand(side_, x, y); });
  }

 private:
  void run_on_lines(const float* x, float* y) {
    const auto from = runtime_.wrap(x_);
    const auto to = runtime_.wrap(y_);
    compare(
        "saxpy", [&] { runtime_.parallel_for(size_, saxpy, 2.0F, in(from), inout(to)); },
        [&] { saxpy_by_hand(size_, 2, x, y); });
    compare(
        "horner", [&] { runtime_.parallel_for(size_, horner, in(from), out(to)); },
        [&] { horner_by_hand(size_, x, y); });
    compare(
        "window", [&] { runtime_.parallel_for(size_ - 5, window, 5, in(from), out(to)); },
        [&] { window_by_hand(size_ - 5, 5, x, y); });
  }

  void run_on_rows(const float* x, float* y) {
    std::vector<float> weights(side_, 0.5F);
    const auto a = runtime_.wrap(x_, Extent{side_, side_});
    const auto from = runtime_.wrap(weights);
    const auto to = runtime_.wrap(y_);
    compare(
        "matvec", [&] { runtime_.parallel_for(side_, matvec, side_, in(a), in(from), inout(to)); },
        [&] { matvec_by_hand(side_, x, weights.data(), y); });
  }

  void compare(const char* name, const std::function<void()>& submit,
               const std::function<void()>& by_hand) {
    const auto portable = [&] {
      submit();
      runtime_.wait();
    };
    const auto checksum = [&](const auto& run) {
      std::ranges::fill(y_, 1);
      run();
      return std::accumulate(y_.begin(), y_.end(), 0.0);
    };
    if (std::abs(checksum(portable) / checksum(by_hand) - 1) > 1e-6) throw Error("wrong result");
    const auto times = race({portable, by_hand}, 21, 15);
    fmt::print(
        "{:7} {:9} elements: portable {:8.1f} us, by hand {:8.1f} us; ratio of times {:.3f}\n",
        name, size_, times[0] * 1e6, times[1] * 1e6, times[0] / times[1]);
  }

  Index side_;
  Index size_;
  std::vector<float> x_;
  std::vector<float> y_;
  Runtime runtime_{{.devices = "cpu", .cpus = 1}};
};

}  // namespace
}  // namespace hetra::bench

int main() {
  for (const hetra::Index side : {1000, 4000}) hetra::bench::Bench(side).run();
}
