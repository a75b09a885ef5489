#pragma once

#include <hetra/detail/submission.hpp>

#include <optional>
#include <vector>

#include "kernel/footprints.hpp"

namespace hetra::detail {

// What a chunk does to one argument, in the coordinates of its view.
struct Touch {
  std::vector<Box3> reads;
  std::vector<Box3> writes;
  bool overwrites = false;  // what `writes` held before does not matter
};

// What the chunks of a plan touch, and how its range may be cut, on whatever they run.
class Touches {
 public:
  // The plan must outlive it. Throws UsageError.
  Touches(const Plan& plan, const Label& label);

  // Null for a scalar or scratch memory.
  const AccessRecord* access_of(std::size_t argument) const {
    const int access = plan_.operands[argument].access;
    return access < 0 ? nullptr : &plan_.accesses[static_cast<std::size_t>(access)];
  }
  bool is_reduced(std::size_t argument) const {
    return plan_.work.arguments[argument].kind == ArgumentKind::reduced;
  }
  // For an argument that has an access.
  Touch touch(std::size_t argument, const Box3& chunk) const;

  // Chunks along this dimension must be multiples of it.
  Index granule(int dimension) const;
  // Whether such chunks may run in different memories.
  bool separable(int dimension) const { return why_inseparable(dimension).empty(); }
  std::string_view why_inseparable(int dimension) const;
  bool aliased() const { return footprints_ && footprints_->aliased(); }

 private:
  const Plan& plan_;
  std::optional<Footprints> footprints_;
};

}  // namespace hetra::detail
