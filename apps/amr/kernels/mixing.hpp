// Mixes coarse cells at the edge of a level with the fine cells behind their faces.
//
// A coarse cell with k faces at the edge counts as k parts, each of which takes one face's
// correction. Likewise each face may borrow only its share of the fine cells. So the faces are
// independent, and every cell ends as a mean of states that were admitted.
#pragma once

#include <hetra/amr/field.hpp>

#include <vector>

#include "window.hpp"

namespace hetra::amr {

struct Mixing {
  Cells faces;  // counted from the first of their edge
  Window sums;
  Corner fine;  // the first of the fine cells that the edge's first face may borrow from
  int axis = 0;
  // How many faces at the edge of the level the coarse cells outside and inside have.
  int outer_faces = 0;
  int inner_faces = 0;
};

struct MixingRow {
  TableBox box;
  Strided sums;
  Strided fine;
  int span[3];  // of a face's fine cells
  int outer_faces;
  int inner_faces;
};
HETRA_STRUCT(MixingRow, box, sums, fine, span, outer_faces, inner_faces);

class MixingList {
 public:
  // Of the fine cells that are borrowed from. Nesting keeps a still finer level off so many.
  static constexpr int depth = 2;
  // Plain refluxing, and then ever more mixing. The last is the coarse cell as it was.
  static constexpr int trials = 5;

  struct Fields {
    Field fine_state;
    // These three have a value for each face.
    Field fine_sums;
    Field coarse_cells;
    Field coarse_sums;
    Field failures;  // one number: the faces where only the last trial is admitted
  };

  MixingList() = default;
  MixingList(const std::vector<Mixing>& parts, const Point& ratio);

  // Writes the state that each trial would give, one trial after another. Returns a copy of the
  // fine cells, for apply().
  Field propose(Sequence& sequence, const Fields& fields, const Field& states) const;
  // Carries out each face's first trial with a positive verdict, unless that is the last.
  void apply(Sequence& sequence, const Fields& fields, const Field& states, const Field& verdicts,
             const Field& fine_before) const;

 private:
  Index fine_cells_of_face() const { return ratio_.size() / ratio_[0] * depth; }
  Cost cost_for(Index components, Index accesses) const;

  BoxTable<MixingRow> table_;
  Point ratio_;
};

}  // namespace hetra::amr
