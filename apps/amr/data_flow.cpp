#include "data_flow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace hetra::amr {
namespace {

// As `hi` along z: only the patch's first plane, which is far from its end.
constexpr int first_plane_only = -1000;

Margins hull_of(Margins a, const Margins& b) {
  for (std::size_t d = 0; d < 3; ++d) {
    a.lo[d] = std::min(a.lo[d], b.lo[d]);
    a.hi[d] = std::max(a.hi[d], b.hi[d]);
  }
  return a;
}

Margins overlap_of(Margins a, const Margins& b) {
  for (std::size_t d = 0; d < 3; ++d) {
    a.lo[d] = std::max(a.lo[d], b.lo[d]);
    a.hi[d] = std::min(a.hi[d], b.hi[d]);
  }
  return a;
}

Margins moved(Margins cells, const std::array<int, 3>& moves, int sign) {
  for (std::size_t d = 0; d < 3; ++d) {
    cells.lo[d] += sign * moves[d];
    cells.hi[d] += sign * moves[d];
  }
  return cells;
}

void include(auto& cover, const auto& key, const Margins& cells) {
  Margins& own = cover.try_emplace(key, cells).first->second;
  own = hull_of(own, cells);
}

std::string described(const Touch& touch) {
  return fmt::format("component {} of argument {} (not counting the cell)", touch.component,
                     touch.argument + 1);
}

}  // namespace

bool Margins::holds(const Margins& other) const {
  const Margins both = hull_of(*this, other);
  return both.lo == lo && both.hi == hi;
}

Margins DataFlow::margins_of(Region region) const {
  const auto [below, above, one_plane] = region;
  if (dimensions_ == 3 && !one_plane) return {{-below, -below, -below}, {above, above, above}};
  return {{-below, -below, 0}, {above, above, dimensions_ == 3 ? first_plane_only : 0}};
}

Margins DataFlow::reached(Margins cells, const Touch& touch) const {
  if (touch.is_in_plane && dimensions_ == 3)
    std::tie(cells.lo[2], cells.hi[2]) = std::pair(0, first_plane_only);
  return moved(cells, touch.moves, 1);
}

void DataFlow::give(const Field& field, Region region) {
  for (int component = 0; component < field.array.extent(0); ++component)
    include(written_, Key{field.number, component}, margins_of(region));
}

void DataFlow::add(const detail::StencilCall& call, Region region, std::span<const Touch> touches) {
  Step& step = steps_.emplace_back(Step{std::string(call.name), margins_of(region)});
  for (const Touch& touch : touches) {
    Use use{{call.arguments[touch.argument].field, touch.component}, touch};
    if (const auto found = written_.find(use.key); found != written_.end())
      use.written = found->second;
    const bool is_own_result = std::ranges::count(step.writes, use.key, &Use::key) > 0;
    if (touch.reads && !is_own_result) step.reads.push_back(use);
    if (touch.writes) step.writes.push_back(use);
  }
  for (const Use& write : step.writes)
    include(written_, write.key, reached(step.region, write.touch));
}

bool DataFlow::need(const Field& field, int component, const Margins& cells) {
  const Key key{field.number, component};
  include(needed_, key, cells);
  return written_.contains(key) && written_.at(key).holds(cells);
}

void DataFlow::check() const {
  Cover needed = needed_;
  for (const Step& step : std::views::reverse(steps_)) trace_back(step, needed);
}

// It is not known which of a stencil's outputs a read is for, so it has to suit only one of them.
void DataFlow::trace_back(const Step& step, Cover& needed) const {
  std::vector<Margins> useful;  // for each output, the cells for which it is needed
  for (const Use& write : step.writes) {
    if (const auto found = needed.find(write.key); found != needed.end())
      useful.push_back(overlap_of(moved(found->second, write.touch.moves, -1), step.region));
  }
  std::erase_if(needed, [&](const auto& entry) {
    return std::ranges::any_of(step.writes, [&](const Use& write) {
      return write.key == entry.first && reached(step.region, write.touch).holds(entry.second);
    });
  });
  if (useful.empty() || useful.size() < step.writes.size()) return;

  Margins for_all = step.region;
  for (const Margins& cells : useful) for_all = overlap_of(for_all, cells);
  for (const Use& read : step.reads) {
    const auto is_written = [&](const Margins& cells) {
      return read.written && read.written->holds(reached(cells, read.touch));
    };
    if (std::ranges::none_of(useful, is_written)) {
      throw UsageError(fmt::format(
          "the stencil '{}' reads {}, {}", step.name, described(read.touch),
          read.written ? fmt::format("moved by ({}), beyond the cells that have been written: "
                                     "give the stencil that writes it a larger region",
                                     fmt::join(std::span(read.touch.moves)
                                                   .first(static_cast<std::size_t>(dimensions_)),
                                               ", "))
                       : "which nothing has written"));
    }
    include(needed, read.key, reached(for_all, read.touch));
  }
}

}  // namespace hetra::amr
