#include "compiler/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

namespace hetra::detail {
namespace {

template <class T, class Byte>
std::span<T> elements_in(std::span<Byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

// A sum that nearly cancels keeps the error of its terms, which the other results stand for.
// Equal elements do not count, since memory that neither run wrote holds anything.
template <class T>
bool agree_to_rounding(std::span<const T> a, std::span<const T> b) {
  const auto differs = [&](std::size_t i) {
    return a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]));
  };
  double total = 0;
  double count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!differs(i)) continue;
    if (!std::isfinite(a[i]) || !std::isfinite(b[i])) return false;
    total += std::abs(a[i]);
    ++count;
  }
  const double tolerance = std::sqrt(std::numeric_limits<T>::epsilon());
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (differs(i) && std::abs(a[i] - b[i]) > tolerance * (std::abs(a[i]) + total / count)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool agree(ir::Type type, std::span<const std::byte> a, std::span<const std::byte> b) {
  if (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0) return true;
  if (type == ir::Type::f32) {
    return agree_to_rounding(elements_in<const float>(a), elements_in<const float>(b));
  }
  return type == ir::Type::f64 &&
         agree_to_rounding(elements_in<const double>(a), elements_in<const double>(b));
}

bool agree(const ir::Parameter& view, std::span<const std::byte> a, std::span<const std::byte> b) {
  if (!view.is_struct()) return agree(view.type, a, b);
  return std::ranges::all_of(
      std::span(view.layout->fields, view.components), [&](const ir::Field& field) {
        const auto column_of = [&](std::span<const std::byte> elements) {
          std::vector<std::byte> column;
          for (std::size_t at = field.offset; at < elements.size(); at += view.layout->bytes)
            column.insert(column.end(), &elements[at], &elements[at] + size_of(field.type));
          return column;
        };
        return agree(field.type, column_of(a), column_of(b));
      });
}

// By their bits, which orders floating-point numbers of one sign too.
void sort_elements(ir::Type type, std::span<std::byte> elements) {
  if (size_of(type) == 4) std::ranges::sort(elements_in<std::uint32_t>(elements));
  if (size_of(type) == 8) std::ranges::sort(elements_in<std::uint64_t>(elements));
}

}  // namespace hetra::detail
