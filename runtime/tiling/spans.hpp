// Sets of iterations along one axis.
#pragma once

#include <hetra/box.hpp>

#include <algorithm>
#include <vector>

namespace hetra::detail {

// From `begin` to just below `end`.
struct Span {
  Index begin = 0;
  Index end = 0;

  bool empty() const { return end <= begin; }
  Index size() const { return std::max<Index>(end - begin, 0); }
  Span meet(const Span& other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Span&) const = default;
};

// In order. None is empty, and no two touch.
using Spans = std::vector<Span>;

inline void remove_span(Spans& spans, const Span& gone) {
  auto next = std::ranges::upper_bound(spans, gone.begin, {}, &Span::end);
  while (!gone.empty() && next != spans.end() && next->begin < gone.end) {
    const Span left{next->begin, gone.begin};
    const Span right{gone.end, next->end};
    next = spans.erase(next);
    if (!right.empty()) next = spans.insert(next, right);
    if (!left.empty()) next = spans.insert(next, left) + 1;
  }
}

inline Index size_of(const Spans& spans) {
  Index size = 0;
  for (const Span& span : spans) size += span.size();
  return size;
}

}  // namespace hetra::detail
