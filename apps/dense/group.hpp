// The tasks that one step of a factorisation has in one part of the matrix, as a group of the
// runtime's. Each rank makes only those of the pieces that it owns.
#pragma once

#include <functional>

#include "graph.hpp"

namespace hetra::dense {

struct Rectangle {
  Span rows;
  Span cols;
};

template <class T>
class Group {
 public:
  // For a part of the leader, what its tasks touch. Both count from the matrix's corner.
  using Reaching = std::function<Rectangle(Rectangle part)>;

  // The owners of `leader` get the tasks. If it is one row, its parts are cut only between columns.
  Group(const Graph<T>& graph, const Part<T>& a, Rectangle leader)
      : runtime_(graph.runtime()), a_(a), leader_(flipped(leader)) {}

  auto reads(Reaching reach) const { return in(a_.stored.columns, footprint(std::move(reach))); }
  auto updates(Reaching reach) const {
    return inout(a_.stored.columns, footprint(std::move(reach)));
  }
  // Of another matrix, which is stored as this one is.
  auto overwrites(const Part<T>& other, Reaching reach) const {
    return hetra::overwrite(other.stored.columns, footprint(std::move(reach)));
  }

  // `others` come from those three, or are accesses of other buffers.
  void submit(const char* name, const std::function<void(Rectangle part)>& expand,
              const auto&... others) const {
    runtime_.submit_group(
        name, inout(a_.stored.columns.slice(box_of(leader_))),
        [&](Box<2> part) { expand(part_at(part)); }, others...);
  }

 private:
  // Between the matrix as the routine sees it, and as it is stored.
  Rectangle flipped(Rectangle own) const {
    return a_.is_adjoint ? Rectangle{own.cols, own.rows} : own;
  }
  static Box<2> box_of(Rectangle stored) {
    return {{stored.cols.begin, stored.rows.begin}, {stored.cols.end, stored.rows.end}};
  }
  Rectangle part_at(const Box<2>& part) const {
    const Index row = leader_.rows.begin;
    const Index col = leader_.cols.begin;
    return flipped({{row + part.lo[1], row + part.hi[1]}, {col + part.lo[0], col + part.hi[0]}});
  }
  auto footprint(Reaching reach) const {
    return [this, reach = std::move(reach)](const Box<2>& part) {
      return box_of(flipped(reach(part_at(part))));
    };
  }

  Runtime& runtime_;
  Part<T> a_;
  Rectangle leader_;  // as it is stored
};

// Calls expand(column) for the block columns to the right of a panel, or for those parts of them
// that this rank owns. Its tasks may read the panel and `factors`, and change the column from the
// panel's first row down.
template <class T>
void for_columns_after(const Graph<T>& graph, const Part<T>& a, Span panel, Index width,
                       const auto& factors, const std::function<void(Span column)>& expand) {
  const Span rows{panel.begin, a.rows()};
  const Group<T> group(graph, a, {{panel.begin, panel.begin + 1}, {panel.end, a.cols()}});
  group.submit(
      "update", [&](Rectangle part) { std::ranges::for_each(cut(part.cols, width), expand); },
      group.updates([=](Rectangle part) { return Rectangle{rows, part.cols}; }),
      group.reads([=](Rectangle /*part*/) { return Rectangle{rows, panel}; }), in(factors));
}

}  // namespace hetra::dense
