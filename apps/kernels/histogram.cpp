// How many numbers fall in each of 256 bins: a reduction into an array, at an index from the data.
#include <array>
#include <cstdint>

#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

constexpr Index bin_count = 256;

auto bin_of(const auto& value) { return k::cast<std::int32_t>((value + 1) * (bin_count / 2.0)); }

constexpr Kernel histogram{"histogram", [](auto i, auto x, auto bins) { bins[bin_of(x[i])] += 1; }};

class Histogram final : public Problem {
 public:
  static Room room(double n) { return {n, bin_count}; }

  explicit Histogram(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        x_(storage_.buffer(Extent{n_})),
        bins_(setup.runtime.buffer<std::uint32_t>(bin_count)) {
    fill_uniform(setup.runtime, x_, 0);
  }

  void launch() override {
    Runtime& runtime = storage_.runtime();
    runtime.submit(
        "clear bins", [](View<std::uint32_t> bins) { std::ranges::fill(bins, 0); },
        overwrite(bins_));
    runtime.parallel_for(n_, histogram, in(x_), reduce(bins_, plus), cost(launch_cost()));
  }
  int launches() const override { return 16; }
  Cost launch_cost() const override {
    const auto n = static_cast<double>(n_);
    return {2 * n, n * sizeof(double)};
  }

  std::vector<double> result() const override {
    const auto bins = storage_.runtime().host_view(in(bins_));
    return {bins.begin(), bins.end()};
  }

  void check(std::span<const double> result) const override {
    Comparison comparison(histogram.name(), result, bin_count);
    std::array<std::uint32_t, bin_count> counts{};
    for (Index i = 0; i < n_; ++i) ++counts[hashed(i) >> 24];
    for (const std::uint32_t count : counts) comparison.expect(count, 0);
  }

 private:
  Storage storage_;
  Index n_;
  Buffer<double> x_;
  Buffer<std::uint32_t> bins_;
};

}  // namespace

constexpr Entry histogram_entry = entry_for<Histogram>({histogram.name(), 8'000'000});

}  // namespace hetra::kernels
