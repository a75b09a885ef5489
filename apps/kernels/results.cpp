#include "results.hpp"

#include <hetra/error.hpp>
#include <hetra/kernels/problem.hpp>

#include <fmt/core.h>

#include <cmath>

namespace hetra::kernels {

Comparison::Comparison(std::string_view problem, std::span<const double> result,
                       Index expected_size)
    : problem_(problem), result_(result) {
  if (std::ssize(result) != expected_size) {
    throw Error(fmt::format("{}: the result has {} elements, but the reference has {}", problem,
                            result.size(), expected_size));
  }
}

void Comparison::expect(double reference, double tolerance) {
  const double actual = result_[next_];
  if (!(std::abs(actual - reference) <= tolerance)) {  // a NaN fails too
    throw Error(fmt::format("{}: element {} of the result is {}, but the reference has {}",
                            problem_, next_, actual, reference));
  }
  ++next_;
}

// Magnitudes do not cancel, so the sum is as accurate as its terms.
double checksum(std::span<const double> result) {
  long double sum = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    sum += std::abs(result[i]) * (1 + static_cast<double>(i % 7) / 8);
  }
  return static_cast<double>(sum);
}

}  // namespace hetra::kernels
