// Applies the passes of a recipe, or as many as are valid and fit the device.
#pragma once

#include <array>
#include <optional>

#include "codegen/codegen.hpp"
#include "copies.hpp"
#include "ir.hpp"

namespace hetra::codegen {

struct Lowered {
  detail::Recipe recipe;  // what was applied, with every pass set
  Layout layout;
  ReducedArguments reduced;
  ir::Kernel body;  // runs a cell
  // Runs one iteration, where the chunk ends inside a cell or a staged tile.
  std::optional<ir::Kernel> edge;

  bool has(detail::Pass pass) const { return recipe.is_on(pass); }
};

Lowered lower(const ir::Kernel& kernel, const Target& target,
              const detail::Specialisation& specialisation);

}  // namespace hetra::codegen
