// A value for every element of a buffer, stored as runs of equal values.
#pragma once

#include <hetra/detail/box3.hpp>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace hetra::detail {

template <class Value>
class IntervalMap {
 public:
  IntervalMap(Index size, Value value) : size_(size) { runs_.emplace(0, std::move(value)); }

  template <class Visit>
  void visit(Index begin, Index end, const Visit& visit) const {
    auto run = std::prev(runs_.upper_bound(begin));
    while (begin < end) {
      const auto next = std::next(run);
      const Index stop = std::min(end, next == runs_.end() ? size_ : next->first);
      visit(begin, stop, run->second);
      begin = stop;
      run = next;
    }
  }

  // Cuts the runs at both ends, changes those between, and joins neighbours that became equal.
  template <class Change>
  void update(Index begin, Index end, const Change& change) {
    auto first = cut(std::prev(runs_.upper_bound(begin)), begin);
    auto last = first;
    while (begin < end) {
      auto next = std::next(last);
      if ((next == runs_.end() ? size_ : next->first) > end) next = cut(last, end);
      const Index stop = next == runs_.end() ? size_ : next->first;
      change(begin, stop, last->second);
      begin = stop;
      last = next;
    }
    if (first != runs_.begin()) --first;
    if (last != runs_.end()) ++last;
    for (auto next = std::next(first); next != last; next = std::next(first)) {
      if (first->second == next->second) {
        runs_.erase(next);
      } else {
        first = next;
      }
    }
  }

  bool operator==(const IntervalMap&) const = default;

 private:
  using Runs = std::map<Index, Value>;

  typename Runs::iterator cut(typename Runs::iterator run, Index at) {
    return run->first == at ? run : runs_.emplace_hint(std::next(run), at, run->second);
  }

  Index size_;
  Runs runs_;  // by their first index
};

// Runs of planes, of rows, of elements. Finding a box costs the logarithm of the number of runs,
// so the cost of an access does not grow with the number of slices or tiles.
template <class Value>
class BoxMap {
 public:
  explicit BoxMap(const Extent3& extent, Value value = {})
      : planes_(extent[0], Rows(extent[1], Elements(extent[2], std::move(value)))) {}

  // Both call their function with (piece, value) for pieces that tile `box`.
  template <class Visit>
  void visit(const Box3& box, const Visit& visit) const {
    descend(planes_, box, visit,
            [](auto& map, Index lo, Index hi, const auto& each) { map.visit(lo, hi, each); });
  }
  template <class Change>
  void update(const Box3& box, const Change& change) {
    descend(planes_, box, change,
            [](auto& map, Index lo, Index hi, const auto& each) { map.update(lo, hi, each); });
  }

  void assign(const Box3& box, const Value& value) {
    update(box, [&](const Box3& /*piece*/, Value& old) { old = value; });
  }

 private:
  using Elements = IntervalMap<Value>;
  using Rows = IntervalMap<Elements>;

  template <class Planes, class Function, class Walk>
  static void descend(Planes& planes, const Box3& box, const Function& function, const Walk& walk) {
    if (box.empty()) return;
    walk(planes, box.lo[0], box.hi[0], [&](Index i0, Index i1, auto& rows) {
      walk(rows, box.lo[1], box.hi[1], [&](Index j0, Index j1, auto& elements) {
        walk(elements, box.lo[2], box.hi[2], [&](Index k0, Index k1, auto& value) {
          function(Box3{{i0, j0, k0}, {i1, j1, k1}}, value);
        });
      });
    });
  }

  IntervalMap<Rows> planes_;
};

}  // namespace hetra::detail
