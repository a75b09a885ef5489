#include "ranks/held_views.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

void refuse_behind(const SourceLine* view, std::string_view waiting) {
  if (view == nullptr) return;
  throw UsageError(fmt::format(
      "{} might never end: other ranks may be waiting for the host view from {}, so close it first",
      waiting, describe(*view)));
}

}  // namespace

void HeldViews::add(TaskRef view, const AccessRecord& access, SourceLine where, bool forbids_wait) {
  views_.push_back({view, access, where, forbids_wait});
}

void HeldViews::note(const AccessRecord& access) {
  for (Held& view : views_) {
    view.is_in_the_way |= view.access.buffer == access.buffer &&
                          overlap(view.access.box, access.box) &&
                          (writes(view.access.mode) || writes(access.mode));
  }
}

bool HeldViews::holds(const BufferHeader& buffer) const {
  return std::ranges::any_of(views_, [&](const Held& view) {
    return view.access.buffer == &buffer && !view.task.finished();
  });
}

const SourceLine* HeldViews::first_that(bool Held::* quality) {
  std::erase_if(views_, [](const Held& view) { return view.task.finished(); });
  const auto found = std::ranges::find(views_, true, quality);
  return found == views_.end() ? nullptr : &found->where;
}

const SourceLine* HeldViews::in_the_way() { return first_that(&Held::is_in_the_way); }

void HeldViews::require_none_in_the_way(std::string_view waiting) {
  refuse_behind(in_the_way(), waiting);
}

void HeldViews::require_none_before_wait() {
  require_none_in_the_way("wait()");
  refuse_behind(first_that(&Held::forbids_wait), "wait()");
}

}  // namespace hetra::detail
