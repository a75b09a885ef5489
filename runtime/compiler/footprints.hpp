// What the chunks of one launch of a portable kernel touch.
#pragma once

#include <hetra/detail/call.hpp>

#include <cstddef>
#include <span>

#include "compiler/reach.hpp"
#include "compiler/stencil.hpp"

namespace hetra::detail {

struct BoundArgument {
  const void* buffer = nullptr;  // its identity; null for a scalar
  Box3 box;                      // the view's box in its buffer
  bool narrowed = false;         // the user gave a footprint function
};

// In the view's own coordinates, and clipped to it.
struct Footprint {
  // Each is a few boxes, which may overlap. Two walls of a grid are two boxes, and not the grid.
  std::vector<Box3> reads;  // may leave out what an iteration reads only after storing it
  std::vector<Box3> writes;
  bool overwrites = false;  // `writes` is not empty, and all of it is certainly stored

  // Their hulls.
  Box3 read() const;
  Box3 written() const;
};

// The value of a scalar that an access depends on.
Index integer_in(const Call& call, const AccessPlan::Term& scalar);

// Keeps no reference to the work or the arguments. Reduced arguments take no part in conflicts.
class Footprints {
 public:
  // The work has a portable body. Throws UsageError for a provable conflict between iterations,
  // and for an unguarded access that is provably outside its view.
  Footprints(const Call& call, std::span<const BoundArgument> arguments);

  Footprint of(std::size_t argument, const Box3& chunk) const;

  std::optional<Stencil> stencil() const { return stencil_of(instance_); }

  // When the range is cut along this padded dimension, no chunk's written box meets another's read
  // or written box, so chunks may run in different memories. A narrowed argument is taken on trust.
  bool separable(int dimension3) const;

  // A writable view overlaps another view.
  bool aliased() const { return aliased_; }

  // It is proved that no iteration touches what another writes.
  bool independent() const { return independent_; }

 private:
  void find_aliases();
  void check_accesses();

  Instance instance_;
  bool aliased_ = false;
  bool independent_ = true;
};

}  // namespace hetra::detail
