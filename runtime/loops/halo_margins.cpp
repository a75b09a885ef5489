#include "loops/halo_margins.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// A loop that makes a new buffer at each step would otherwise fill the memory.
constexpr std::size_t most_margins = 1024;
// After so many, the stencils are taken to be over, and overlaps would only be wasted.
constexpr int most_without_halo = 64;

}  // namespace

HaloMargins::Advice HaloMargins::next(std::span<const LoopAccess> accesses, Index depth) {
  if (margins_.size() > most_margins) margins_.clear();
  const bool has_halo = std::ranges::any_of(accesses, &LoopAccess::reads_halo);
  launches_without_halo_ = has_halo ? 0 : std::min(launches_without_halo_ + 1, most_without_halo);
  const double deepest = launches_without_halo_ < most_without_halo && (has_halo || exchanges_ > 0)
                             ? static_cast<double>(depth)
                             : 0;

  double spare = INFINITY;  // positions
  // An input that the last exchange has left out would soon cut the others' margins down to its
  // own.
  bool has_straggler = false;
  for (const LoopAccess& access : accesses) {
    if (!access.reads || !access.is_local()) continue;
    const Margin& margin = margins_[access.buffer];
    const double own = (margin.rows - access.halo) / access.rows_for_each;
    spare = std::min(spare, own);
    has_straggler = has_straggler || (margin.exchanges < exchanges_ && own < deepest / 4);
  }
  if (spare < 0) ++exchanges_;
  const bool refills = spare < 0 || has_straggler;
  const double overlap = refills ? deepest : std::floor(std::min(spare, deepest));
  Advice advice{static_cast<Index>(overlap)};
  for (const LoopAccess& access : accesses) {
    if (!refills || !access.reads || !access.is_local()) continue;
    const double wanted = overlap * access.rows_for_each + access.halo;
    Margin& margin = margins_[access.buffer];
    if (wanted <= margin.rows) continue;
    ++advice.exchanged;
    advice.bytes += (wanted - margin.rows) * access.row_bytes;
    margin = {wanted, exchanges_};
  }
  for (const LoopAccess& access : accesses) {
    if (access.writes)
      margins_[access.buffer] = {
          access.is_local() ? overlap * access.rows_for_each - access.halo : 0, exchanges_};
  }
  return advice;
}

}  // namespace hetra::detail
