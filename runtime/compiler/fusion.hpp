// Joins the bodies of several kernels into one, which runs them in order for each iteration. That
// is right if whatever one writes and another touches belongs to the same iteration in both.
#pragma once

#include <hetra/box.hpp>

#include <array>
#include <optional>
#include <vector>

#include "ir.hpp"

namespace hetra::detail {

// What a kernel does with one parameter.
struct ArgumentUse {
  // A launch's index plus a constant. One without an index may be anything.
  struct Subscript {
    std::optional<int> index;
    Index offset = 0;

    bool operator==(const Subscript&) const = default;
  };
  using Subscripts = std::vector<Subscript>;

  bool reads = false;
  bool writes = false;
  // Set if all its accesses have these subscripts, and so no two iterations share an element.
  std::optional<Subscripts> own;
  // Each iteration has one number of its own there, and stores it before anything else.
  bool stores_first = false;
};

std::vector<ArgumentUse> argument_uses(const ir::Kernel& kernel);

struct Fusion {
  struct Part {
    const ir::Kernel* kernel = nullptr;
    std::vector<int>
        parameters;  // of the result, for each of its own; they are numbered as they come
    // Its range is smaller than the result's. After all other parameters, the result then takes the
    // begin and the end of that range along each dimension.
    bool is_guarded = false;

    auto operator<=>(const Part&) const = default;
  };

  std::vector<Part> parts;    // of one rank
  std::vector<int> unstored;  // parameters whose elements become variables

  auto operator<=>(const Fusion&) const = default;
};

ir::Kernel fused(const Fusion& fusion);

}  // namespace hetra::detail
