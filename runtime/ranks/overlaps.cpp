#include "ranks/overlaps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hetra::detail {
namespace {

// Round figures for an exchange, with the waiting that it causes, and for a rank's bandwidth.
constexpr double exchange_seconds = 20e-6;
constexpr double rank_bytes_per_second = 10e9;
constexpr double deepest_overlap = 32;
constexpr Index widest_rank_halo = 16;
constexpr int exchanges_for_each_verdict = 16;

// How the portions lie in the range.
struct Layout {
  Extent3 is_cut;  // 1 along such a dimension
  Index thinnest = INT64_MAX;
};

Layout layout_of(const Division& division) {
  Layout layout;
  const Extent3 size = division.typical().extent();
  for (int d = 0; d < 3; ++d) {
    if (size[d] == division.range().extent()[d]) continue;
    layout.is_cut[d] = 1;
    layout.thinnest = std::min(layout.thinnest, size[d]);
  }
  return layout;
}

// What the iteration in the middle of the range touches, and how far that moves with the next one.
struct Probe {
  Box3 box;
  Extent3 shift;
  bool reads = false;
  bool writes = false;
};

Probe probe_of(const Touches& touches, std::size_t argument, const Box3& range,
               const Extent3& step) {
  Box3 point;
  for (int d = 0; d < 3; ++d) {
    point.lo[d] = range.lo[d] + (range.extent()[d] - 1) / 2;
    point.hi[d] = point.lo[d] + 1;
  }
  const Touch touch = touches.touch(argument, point);
  const Touch next = touches.touch(argument, shifted(point, step));
  const Box3 here = hull(touch.read(), touch.written());
  const Box3 there = hull(next.read(), next.written());
  Probe probe{shifted(here, touches.access_of(argument)->box.lo),
              {},
              !touch.reads.empty() || !touch.overwrites,
              !touch.writes.empty()};
  for (int d = 0; d < 3 && !here.empty() && !there.empty(); ++d)
    probe.shift[d] = there.lo[d] - here.lo[d];
  return probe;
}

// The owners of the leading output have divided the range, and the others are taken to lie like it.
void find_halo(LoopAccess& access, const Probe& probe, const Probe& leader) {
  Index halo = 0;
  Index shift = 0;
  for (int d = 0; d < 3; ++d) {
    if (probe.shift[d] < 0) return;
    if (probe.shift[d] == 0) continue;
    shift = std::max(shift, probe.shift[d]);
    halo = std::max({halo, probe.shift == leader.shift ? leader.box.lo[d] - probe.box.lo[d] : 0,
                     probe.shift == leader.shift ? probe.box.hi[d] - leader.box.hi[d]
                                                 : probe.box.extent()[d] - probe.shift[d]});
  }
  if (shift == 0 || halo > widest_rank_halo) return;
  access.halo = static_cast<double>(halo);
  access.rows_for_each = static_cast<double>(shift);
}

std::vector<LoopAccess> shared_accesses(const Submission& submission, const Touches& touches,
                                        const Layout& layout) {
  std::vector<LoopAccess> accesses;
  std::vector<Probe> probes;
  for (std::size_t i = 0; i < submission.operands.size(); ++i) {
    const AccessRecord* record = touches.access_of(i);
    const Directory* directory = record != nullptr ? state_of(*record).find<Directory>() : nullptr;
    if (directory == nullptr || touches.is_reduced(i)) continue;
    const Probe& probe =
        probes.emplace_back(probe_of(touches, i, submission.call.range, layout.is_cut));
    accesses.push_back({.buffer = directory->number,
                        .reads = probe.reads,
                        .writes = probe.writes,
                        .bytes = static_cast<double>(state_of(*record).element_size)});
  }
  const auto leader = std::ranges::max_element(probes, {}, [](const Probe& probe) {
    return std::pair(probe.shift != Extent3{}, probe.writes);
  });
  for (std::size_t i = 0; i < probes.size(); ++i) find_halo(accesses[i], probes[i], *leader);
  return accesses;
}

// An overlap of d rows costs d rows in each launch on average, and saves all but one in d
// exchanges. A thick portion gets more, at 2% of its work, since only launches without messages
// between them can be tiled together.
Index best_depth(std::span<const LoopAccess> accesses, const Layout& layout, Index portion_items) {
  const auto rows = static_cast<double>(layout.thinnest);
  double row_bytes = 0;
  for (const LoopAccess& access : accesses)
    row_bytes += access.bytes * static_cast<double>(portion_items) / rows;
  const double balanced = std::sqrt(exchange_seconds * rank_bytes_per_second / row_bytes);
  return static_cast<Index>(
      std::min(deepest_overlap, std::max(rows / 48, std::min(balanced, rows / 8))));
}

}  // namespace

Index Overlaps::next(const Submission& submission, const Touches& touches,
                     const Division& division) {
  // A rank with two portions would compute their common edge twice in the same memory. A launch
  // with on() is never repeated, and only a row's own rank may know what that one row reads.
  if (forced_depth_ == 0 || touches.analysis() == nullptr || submission.portions ||
      !division.partition().has_one_for_each_rank()) {
    forget_outputs(submission.accesses);
    return 0;
  }
  const Layout layout = layout_of(division);
  const std::vector<LoopAccess> accesses = shared_accesses(submission, touches, layout);
  if (std::ranges::any_of(accesses, &LoopAccess::reads_halo)) {
    depth_ = forced_depth_.value_or(
        exchanges_to_sit_out_ > 0 ? 0 : best_depth(accesses, layout, division.typical().size()));
    ++stencils_;
    ++all_stencils_;
  }
  const auto is_shared = [](const AccessRecord& access) {
    return access.mode == Mode::in || state_of(access).find<Directory>() != nullptr;
  };
  const bool may_repeat =
      is_repeatable(submission) && std::ranges::all_of(submission.accesses, is_shared);
  const HaloMargins::Advice advice = margins_.next(accesses, may_repeat ? depth_ : 0);
  if (advice.exchanged > 0) note_exchange();
  deepest_ = std::max(deepest_, advice.overlap);
  return advice.overlap;
}

void Overlaps::forget_outputs(std::span<const AccessRecord> accesses) {
  for (const AccessRecord& access : accesses) {
    const Directory* directory = state_of(access).find<Directory>();
    if (directory != nullptr && writes(access.mode)) forget(directory->number);
  }
}

void Overlaps::note_exchange() {
  ++all_exchanges_;
  if (exchanges_to_sit_out_ > 0) {
    --exchanges_to_sit_out_;
    stencils_ = 0;
    return;
  }
  if (++exchanges_ < exchanges_for_each_verdict) return;
  if (2 * stencils_ < 3 * exchanges_)
    exchanges_to_sit_out_ = std::exchange(next_pause_, std::min(2 * next_pause_, 1 << 16));
  stencils_ = exchanges_ = 0;
}

std::string Overlaps::explanation() const {
  if (deepest_ == 0) return {};
  return fmt::format(
      "halos between ranks: {} exchanges for {} launches that read one; neighbours both compute up "
      "to {} rows\n",
      all_exchanges_, all_stencils_, deepest_);
}

}  // namespace hetra::detail
