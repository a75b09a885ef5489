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

// The commonest reaches of a group's parts.
inline auto always(Rectangle same) {
  return [same](Rectangle /*part*/) { return same; };
}
inline auto in_columns(Span rows) {
  return [rows](Rectangle part) { return Rectangle{rows, part.cols}; };
}
inline auto in_rows(Span cols) {
  return [cols](Rectangle part) { return Rectangle{part.rows, cols}; };
}

template <class T>
class Group {
 public:
  // The owners of `leader` get the tasks. If it is one row, its parts are cut only between columns.
  Group(const Graph<T>& graph, const Part<T>& a, Rectangle leader, Mode mode = Mode::inout)
      : runtime_(graph.runtime()), a_(a), leader_(flipped(leader)), mode_(mode) {}

  // For a part of the leader, `reach` gives the Rectangle, or the vector of them, that its tasks
  // touch. All count from the matrix's corner.
  auto reads(const Part<T>& matrix, const auto& reach) const {
    return in(matrix.stored.columns, footprint(matrix, reach));
  }
  auto updates(const Part<T>& matrix, const auto& reach) const {
    return inout(matrix.stored.columns, footprint(matrix, reach));
  }
  auto overwrites(const Part<T>& matrix, const auto& reach) const {
    return hetra::overwrite(matrix.stored.columns, footprint(matrix, reach));
  }

  // `others` come from those three, or are accesses of other buffers.
  void submit(const char* name, const std::function<void(Rectangle part)>& expand,
              const auto&... others) const {
    runtime_.submit_group(
        name, Access<T, 2>{a_.stored.columns.slice(box_of(leader_)), mode_},
        [&](Box<2> part) { expand(part_at(part)); }, others...);
  }

 private:
  // Between the matrix as the routine sees it, and as it is stored.
  static Rectangle flipped(Rectangle own, bool is_adjoint) {
    return is_adjoint ? Rectangle{own.cols, own.rows} : own;
  }
  Rectangle flipped(Rectangle own) const { return flipped(own, a_.is_adjoint); }
  static Box<2> box_of(Rectangle stored) {
    return {{stored.cols.begin, stored.rows.begin}, {stored.cols.end, stored.rows.end}};
  }
  Rectangle part_at(const Box<2>& part) const {
    const Index row = leader_.rows.begin;
    const Index col = leader_.cols.begin;
    return flipped({{row + part.lo[1], row + part.hi[1]}, {col + part.lo[0], col + part.hi[0]}});
  }
  auto footprint(const Part<T>& matrix, std::function<Rectangle(Rectangle part)> reach) const {
    return [this, is_adjoint = matrix.is_adjoint, reach = std::move(reach)](const Box<2>& part) {
      return box_of(flipped(reach(part_at(part)), is_adjoint));
    };
  }
  auto footprint(const Part<T>& matrix,
                 std::function<std::vector<Rectangle>(Rectangle part)> reach) const {
    return [this, is_adjoint = matrix.is_adjoint, reach = std::move(reach)](const Box<2>& part) {
      std::vector<Box<2>> boxes;
      for (const Rectangle& each : reach(part_at(part)))
        boxes.push_back(box_of(flipped(each, is_adjoint)));
      return boxes;
    };
  }

  Runtime& runtime_;
  Part<T> a_;
  Rectangle leader_;  // as it is stored
  Mode mode_;
};

// Calls expand(column) for the block columns of `changed`, or for those parts of them whose row of
// the panel this rank owns. Its tasks may change the column there, and read the same rows of the
// panel. more(group) gives a tuple of their further accesses.
template <class T>
void for_columns(const Graph<T>& graph, const Part<T>& a, Span panel, Rectangle changed,
                 Index width, const std::function<void(Span column)>& expand, const auto& more) {
  const Group<T> group(graph, a, {{panel.begin, panel.begin + 1}, changed.cols});
  const auto submit = [&](const auto&... further) {
    group.submit(
        "update", [&](Rectangle part) { std::ranges::for_each(cut(part.cols, width), expand); },
        group.updates(a, in_columns(changed.rows)), group.reads(a, always({changed.rows, panel})),
        further...);
  };
  std::apply(submit, more(group));
}

}  // namespace hetra::dense
