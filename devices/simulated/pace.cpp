#include "simulated/pace.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

std::mt19937_64 generator_for(std::uint64_t seed, std::uint32_t stream) {
  std::seed_seq words{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32),
                      stream};
  return std::mt19937_64(words);
}

}  // namespace

Noise::Noise(double amplitude, std::uint64_t seed, std::uint32_t stream)
    : amplitude_(amplitude), random_(generator_for(seed, stream)) {}

// Not a std distribution, whose values differ between standard libraries.
double Noise::next() {
  return 1 + amplitude_ * (static_cast<double>(random_() >> 11) * 0x1p-52 - 1);
}

Roof roof_of(const Processor& processor, int count) {
  return {count * processor.flops, 2 * count * processor.flops, count * processor.bandwidth};
}

double roofline_seconds(const Processor& processor, const Demand& demand) {
  const Roof roof = roof_of(processor, 1);
  const double flops = demand.single_precision ? roof.single_flops : roof.flops;
  // All of a chunk that fits stays in the cache, and of a larger one ever less.
  const double fitting = std::min(1.0, processor.cache_bytes / std::max(1.0, demand.cost.bytes));
  const double bytes =
      demand.cost.bytes * (1 - fitting * fitting * (1 - 1 / processor.cache_speedup));
  const double filled = std::max({0.0, demand.cost.flops / flops, bytes / roof.bytes});
  return filled * std::max(1.0, processor.items_to_fill / std::max(1.0, demand.items));
}

double end_of_work(const Processor& processor, double start, double seconds) {
  double speed = 1;
  for (const SpeedChange& change : processor.changes) {
    if (change.at > start) {
      const double done = (change.at - start) * speed;
      if (done >= seconds) break;
      seconds -= done;
      start = change.at;
    }
    speed = change.speed;
  }
  return start + seconds / speed;
}

}  // namespace hetra::detail
