#pragma once

#include <hetra/box.hpp>

#include <cstddef>
#include <limits>
#include <span>
#include <string_view>

namespace hetra::kernels {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

// Compares a result with a reference, one element after another. Throws Error.
class Comparison {
 public:
  Comparison(std::string_view problem, std::span<const double> result, Index expected_size);

  void expect(double reference, double tolerance);

 private:
  std::string_view problem_;
  std::span<const double> result_;
  std::size_t next_ = 0;
};

}  // namespace hetra::kernels
