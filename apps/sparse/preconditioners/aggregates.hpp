#pragma once

#include <hetra/box.hpp>

#include <cstdint>
#include <vector>

#include "pattern.hpp"

namespace hetra::sparse {

// A matrix's pattern, and which of its entries tie two unknowns strongly.
struct StrongGraph {
  CsrPattern pattern;
  std::vector<std::uint8_t> is_strong;  // for each entry; never one on the diagonal
};

struct Aggregates {
  static constexpr std::int32_t none = -1;

  std::vector<std::int32_t> of_row;  // counted from 0, or none for a row without a strong entry
  std::int32_t count = 0;
};

// Groups these rows around roots, as Vanek, Mandel and Brezina (1996) do. No aggregate has a row
// from outside them, so ranks need not agree on anything.
Aggregates aggregate(const StrongGraph& graph, const Box<1>& rows);

}  // namespace hetra::sparse
