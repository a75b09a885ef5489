#pragma once

#include <hetra/detail/submission.hpp>

#include <optional>
#include <vector>

#include "box_list.hpp"
#include "launch/analyses.hpp"

namespace hetra::detail {

// What a chunk does to one argument, in the coordinates of its view.
using Touch = Footprint;

// What the chunks of a submission touch, and how its range may be cut, on whatever they run.
class Touches {
 public:
  // The submission must outlive it. Throws UsageError.
  Touches(const Submission& submission, const Label& label, Analyses& analyses);

  // Null for a scalar or scratch memory.
  const AccessRecord* access_of(std::size_t argument) const {
    const int access = submission_.operands[argument].access;
    return access < 0 ? nullptr : &submission_.accesses[static_cast<std::size_t>(access)];
  }
  bool is_reduced(std::size_t argument) const {
    return submission_.call.arguments[argument].kind == ArgumentKind::reduced;
  }
  // For an argument that has an access.
  Touch touch(std::size_t argument, const Box3& chunk) const;

  // Chunks along this dimension must be multiples of it.
  Index granule(int dimension) const;
  // Whether such chunks may run in different memories.
  bool separable(int dimension) const { return why_inseparable(dimension).empty(); }
  std::string_view why_inseparable(int dimension) const;
  bool aliased() const {
    return submission_.call.boxes ? submission_.call.boxes->is_aliased
                                  : analysis_ && analysis_->aliased();
  }
  // Null without a portable body, for an empty range, and for a list of boxes.
  const Analysis* analysis() const { return analysis_.get(); }

 private:
  const Submission& submission_;
  std::shared_ptr<const Analysis> analysis_;
};

// An access for each box that the chunk touches, in the coordinates of the buffers.
std::vector<AccessRecord> accesses_of_chunk(const Submission& submission, const Touches& touches,
                                            const Box3& chunk);

// Whether every device runs its portable body, and none a variant.
bool is_portable_everywhere(const Submission& submission);

// Whether an iteration may also run a second time somewhere else, on a copy of its inputs. Then it
// has to be code that Hetra can see, and must not add to a reduction.
bool is_repeatable(const Submission& submission);

}  // namespace hetra::detail
