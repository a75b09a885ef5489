// The passes over a kernel's IR. One that gives nothing has found nothing to work on.
#pragma once

#include <array>
#include <optional>

#include "codegen/codegen.hpp"
#include "passes/builder.hpp"
#include "recipe.hpp"

namespace hetra::codegen {

// The index that most accesses are contiguous in; the last, unless another has more.
int contiguous_dimension(const ir::Kernel& kernel);
// The same kernel, with this index and the last exchanged.
ir::Kernel with_last_index(const ir::Kernel& kernel, int dimension);

// Where two subscripts of reduced arguments are surely equal, makes them one node.
void unify_reduced_subscripts(ir::Kernel& kernel);
// Each `reduced[e] += v`, and the like for *, min and max, as one Op::atomic, so that it can be
// interleaved with others.
ir::Kernel with_folded_updates(const ir::Kernel& kernel);
// Whether it uses a reduced argument in any other way.
bool has_unfolded_updates(const ir::Kernel& kernel);
// Makes those other uses atomic, for the parameters that `is_shared` marks. Nothing unless each is
// an update of one element, whose old value has no other use.
std::optional<ir::Kernel> with_retried_updates(const ir::Kernel& kernel,
                                               const std::vector<bool>& is_shared);

// A long k::sum of floating-point terms adds them in blocks, and those with compensation.
ir::Kernel with_blocked_sums(const ir::Kernel& kernel);

// How independent iterations are run side by side.
struct Jam {
  int lanes = 1;
  bool vector_memory = false;
  bool vector_arithmetic = false;
  int masked_trips = 1;  // of a loop_while under a mask, between two tests for its end
};

// A body that runs the iterations at index, index + stride and so on, all of which must exist.
ir::Kernel jammed(const ir::Kernel& kernel, int dimension, Index stride, Jam how);

// Innermost loops, several trips at a time. Vectors apply only to sum and for_each.
std::optional<ir::Kernel> unrolled(const ir::Kernel& kernel, Jam how);
// Whether vectors serve it better along those loops than along its last index.
bool prefers_inner_vectors(const ir::Kernel& kernel);

struct Staging {
  std::array<Index, 3> tile;  // the iterations of a group, all of which must exist
  Index group;
  Index depth;  // trips of an inner loop
};

// Loads that a group repeats, or cannot coalesce, go through tiles in local memory.
std::optional<ir::Kernel> staged(const ir::Kernel& kernel, const Staging& staging);

struct Collective {
  detail::Nested form;
  Index group;
  Index team;  // the items that share a loop
  Index threshold;
};

// The launches of a kernel with a worklist or shared copies. The host makes all but the last.
enum class Phase : std::uint8_t { reset, produce, drain, finish, child };

// Shares the long runs of one sum or for_each among items. The whole group must run the result.
std::optional<ir::Kernel> collective(const ir::Kernel& kernel, const Collective& how);
// The same for Nested::by_length.
std::optional<ir::Kernel> shared_by_length(const ir::Kernel& kernel, const Collective& how);

// Indices, and what provably fits, in 32 bits. It needs Specialisation::small.
ir::Kernel narrowed(const ir::Kernel& kernel);

}  // namespace hetra::codegen
