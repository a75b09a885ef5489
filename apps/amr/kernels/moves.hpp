// Copies and sums of boxes between arrays.
#pragma once

#include <hetra/amr/field.hpp>

#include <array>
#include <span>
#include <vector>

#include "window.hpp"

namespace hetra::amr {

// Each target cell gets the sum of `span` source cells along each axis.
struct Move {
  Point size;
  Corner to;
  Corner from;
  Point span = ones;
  int axis = 0;  // selects the weight, and in a flux the components
  int sign = 1;
  int source = 0;  // only for MoveList::gather

  bool is_plain() const { return span == ones && axis == 0 && sign == 1; }
  Index source_cells() const { return size.size() * span.size(); }
};

struct MoveRow {
  TableBox box;
  Strided to;
  Strided from;
  int span[3];
  int axis;
  int sign;
  int source;
};
HETRA_STRUCT(MoveRow, box, to, from, span, axis, sign, source);

class MoveList {
 public:
  static constexpr std::size_t most_sources = 4;

  MoveList() = default;
  explicit MoveList(const std::vector<Move>& moves);

  void run(Sequence& sequence, const Field& to, const Field& from, std::array<double, 3> weights,
           bool adds) const;
  // Plain copies, each from the source that it names.
  void gather(Sequence& sequence, const Field& to, std::span<const Local<double, 2>> sources,
              double weight, bool adds) const;
  // Adds plain copies whose targets may overlap. The CPU does so in their order.
  void accumulate(Sequence& sequence, const Field& to, const Field& from) const;
  // Plain copies of all of the source's components, into those of the target from `first` on.
  void insert(Sequence& sequence, const Field& to, Index first, const Field& from) const;

 private:
  Cost cost_for(Index components) const;

  BoxTable<MoveRow> table_;
  Index source_cells_ = 0;
  Point common_span_;  // 0 if they differ, or have an axis or a sign
};

}  // namespace hetra::amr
