#pragma once

#include <hetra/amr/run.hpp>

#include <optional>

#include "amr/problems/advection.hpp"
#include "amr/problems/gas.hpp"

namespace hetra::amr {

// A case with one of the command's problems.
struct Example : Case {
  Example() = default;
  // Throws UsageError, which names the key.
  Example(Inputs inputs, std::optional<int> dimensions);

  std::shared_ptr<const Physics> physics() const {
    return gas ? physics_of(*gas, settings) : physics_of(advection, settings.domain.dimensions);
  }

  std::optional<GasProblem> gas;
  AdvectionProblem advection;  // if there is no gas
  std::vector<std::string> warnings;
};

}  // namespace hetra::amr
