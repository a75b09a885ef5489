#include "opencl_by_hand.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

#include "inputs.hpp"

namespace hetra::bench {
namespace {

using Run = HandWritten::Run;

// An item is a group of its own, as suits a CPU.
template <int Rank, class... Arguments>
void run_by_hand(Runtime& runtime, const char* entry, Extent<Rank> items, Arguments... arguments) {
  static const std::string source = [] {
    std::ifstream file(HETRA_BY_HAND_SOURCE);
    return std::string(std::istreambuf_iterator<char>(file), {});
  }();
  Extent<Rank> one;
  for (int d = 0; d < Rank; ++d) one[d] = 1;
  runtime.parallel_for(items, Kernel{entry, opencl(source, entry, one)}, arguments...);
}

Buffer<double> uniform_numbers(Runtime& runtime, Index count, Index first_key = 0) {
  const auto buffer = runtime.buffer<double>(count);
  kernels::fill_uniform(runtime, buffer, first_key);
  return buffer;
}

template <class T>
auto reader_of(Runtime& runtime, const Buffer<T>& buffer) {
  return [&runtime, buffer] {
    const auto view = runtime.host_view(in(buffer));
    return std::vector<double>(view.begin(), view.end());
  };
}

Run saxpy(Runtime& runtime, Index n) {
  const auto x = uniform_numbers(runtime, n);
  const auto y = uniform_numbers(runtime, n, n);
  return {[=, &runtime, added = 0](int launch) mutable {
            const int before = std::exchange(added, launch + 1);
            run_by_hand(runtime, "saxpy", Extent{n / 8000}, 0.375 * (added - before), in(x),
                        inout(y));
          },
          reader_of(runtime, y)};
}

Run transpose(Runtime& runtime, Index n) {
  const auto a = uniform_numbers(runtime, n * n);
  const auto b = runtime.buffer<double>(n * n);
  return {[=, &runtime](int) {
            run_by_hand(runtime, "transpose", Extent{n / 80, n / 80}, static_cast<int>(n), in(a),
                        out(b));
          },
          reader_of(runtime, b)};
}

Run matvec(Runtime& runtime, Index n) {
  const auto a = uniform_numbers(runtime, n * n);
  const auto x = uniform_numbers(runtime, n, n * n);
  const auto y = runtime.buffer<double>(n);
  return {[=, &runtime](int) {
            run_by_hand(runtime, "matvec", Extent{n / 4}, static_cast<int>(n), in(a), in(x),
                        out(y));
          },
          reader_of(runtime, y)};
}

Run histogram(Runtime& runtime, Index n) {
  const auto x = uniform_numbers(runtime, n);
  const auto bins = runtime.buffer<std::uint32_t>(256);
  return {[=, &runtime](int) {
            runtime.submit(
                "clear", [](View<std::uint32_t> all) { std::ranges::fill(all, 0); }, out(bins));
            run_by_hand(runtime, "histogram", Extent{n / 100'000}, in(x), inout(bins));
          },
          reader_of(runtime, bins)};
}

Run matmul(Runtime& runtime, Index n) {
  const auto a = uniform_numbers(runtime, n * n);
  const auto b = uniform_numbers(runtime, n * n, n * n);
  const auto c = runtime.buffer<double>(n * n);
  return {[=, &runtime](int) {
            run_by_hand(runtime, "matmul", Extent{n / 8, n / 16}, static_cast<int>(n), in(a), in(b),
                        out(c));
          },
          reader_of(runtime, c)};
}

Run jacobi(Runtime& runtime, Index n) {
  const std::array grids{runtime.buffer<double>((n + 2) * (n + 2)),
                         runtime.buffer<double>((n + 2) * (n + 2))};
  for (const Buffer<double>& grid : grids) std::ranges::fill(runtime.host_view(out(grid)), 0);
  return {[=, &runtime](int launch) {
            run_by_hand(runtime, "jacobi", Extent{n}, static_cast<int>(n), launch == 0 ? 0.0 : 0.25,
                        in(grids[launch % 2]), out(grids[1 - launch % 2]));
          },
          [n, read = reader_of(runtime, grids[0])] {
            const std::vector<double> grid = read();
            std::vector<double> inside;
            for (Index i = 1; i <= n; ++i)
              std::copy_n(&grid[i * (n + 2) + 1], n, std::back_inserter(inside));
            return inside;
          }};
}

Run nbody(Runtime& runtime, Index n) {
  const auto bodies = uniform_numbers(runtime, 4 * n);
  const auto pulls = runtime.buffer<double>(3 * n);
  return {[=, &runtime](int) {
            run_by_hand(runtime, "nbody", Extent{n / 8}, static_cast<int>(n), in(bodies),
                        out(pulls));
          },
          reader_of(runtime, pulls)};
}

Run mandelbrot(Runtime& runtime, Index n) {
  const auto counts = runtime.buffer<double>(n * n);
  return {[=, &runtime](int) {
            run_by_hand(runtime, "mandelbrot", Extent{n}, static_cast<int>(n), out(counts));
          },
          reader_of(runtime, counts)};
}

Run perlin(Runtime& runtime, Index n) {
  const auto gradients = uniform_numbers(runtime, 512);
  const auto picture = runtime.buffer<double>(n * n);
  return {[=, &runtime](int) {
            run_by_hand(runtime, "perlin", Extent{n}, static_cast<int>(n), in(gradients),
                        out(picture));
          },
          reader_of(runtime, picture)};
}

}  // namespace

std::span<const HandWritten> hand_written_kernels() {
  static constexpr HandWritten all[]{
      {"saxpy", 4'000'000, saxpy}, {"transpose", 2000, transpose},
      {"matvec", 3000, matvec},    {"histogram", 8'000'000, histogram},
      {"matmul", 560, matmul},     {"jacobi", 2000, jacobi},
      {"nbody", 4000, nbody},      {"mandelbrot", 800, mandelbrot},
      {"perlin", 800, perlin}};
  return all;
}

}  // namespace hetra::bench
