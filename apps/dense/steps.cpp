#include "steps.hpp"

#include <cmath>

#include "flops.hpp"

namespace hetra::dense {
namespace {

// Each task reads its piece of the panel, and reads and writes its piece of the column.
Batch products(double count, double rows, double width, double cols) {
  return {count, 2 * rows * width * cols, rows * (width + 2 * cols) + width * cols, rows * cols};
}

Batch substitutions(double count, double rows, double width) {
  return {count, rows * width * width, (2 * rows + width) * width, rows * width};
}

struct Shape {
  double rows;   // of the matrix
  double lower;  // rows from the diagonal down
  double width;  // of the panel
  double after;  // columns to its right
  double block;
  double height;  // of a piece

  double columns() const { return std::ceil(after / block); }
  double pieces(double of) const { return std::max(1.0, std::ceil(of / height)); }
};

Step cholesky_step(const Shape& s) {
  const double tile = s.width * s.width;
  Step step{{{1, tile * s.width / 3, 4 * tile, tile, 0, true}}, {}, s.lower * s.width};
  step.live_elements = s.lower * (s.lower + s.width) / 2;
  if (s.after == 0) return step;
  const double cols = s.after / s.columns();
  step.panel.push_back(substitutions(s.pieces(s.after), s.after / s.pieces(s.after), s.width));
  step.updates.push_back({s.columns(), cols * cols * s.width, cols * (s.width + cols), tile});
  // Each column is shorter than the last.
  const double mean = (s.after - cols) / 2;
  const double count = (s.columns() - 1) * s.pieces(mean);
  if (count > 0) step.updates.push_back(products(count, mean * s.columns() / count, s.width, cols));
  return step;
}

// LU and inversion, which update `rows` rows of `cols` columns.
void add_eliminations(Step& step, const Shape& s, double rows, double cols, bool solves) {
  const double columns = std::ceil(cols / s.block);
  step.live_elements = (rows + (solves ? s.width : 0)) * (cols + s.width);
  if (cols == 0) return;
  const double each = cols / columns;
  const Batch swaps{columns, solves ? s.width * s.width * each : 0, swapped_elements(s.width, each),
                    s.lower * each};
  const double pieces = s.pieces(rows);
  const Batch rest = products(columns * pieces, rows / pieces, s.width, each);
  if (pieces > 1) {
    step.updates = {swaps, rest};
  } else {
    step.updates = {{columns, swaps.flops + rest.flops, swaps.elements + rest.elements,
                     std::max(swaps.items, rest.items)}};
  }
}

Step step_for(Routine routine, const Shape& s, double inner) {
  if (routine == Routine::cholesky) return cholesky_step(s);
  Step step{{panel_task(routine, s.lower, s.width, inner)},
            {},
            s.rows * s.width,
            routine != Routine::invert};
  if (routine == Routine::lu) {
    add_eliminations(step, s, s.lower - s.width, s.after, true);
  } else if (routine == Routine::invert) {
    const double pieces = s.pieces(s.rows);
    step.panel.push_back(substitutions(pieces, (2 * s.rows - s.lower + s.width) / pieces, s.width));
    add_eliminations(step, s, s.rows, s.rows - s.width, false);
  } else {
    step.live_elements = s.lower * (s.after + s.width);
    if (s.after == 0) return step;
    const double cols = s.after / s.columns();
    // Two products, and five passes over the rows beside the diagonal tile.
    step.updates = {{s.columns(), reflection_flops(s.lower, s.width, cols),
                     s.lower * (2 * s.width + 3 * cols) + 10 * s.width * cols, s.lower * cols}};
  }
  return step;
}

}  // namespace

// Each level of halving passes over half of the panel three times. A leaf passes over what it has
// done so far for each column, which for LU it only reads.
Batch panel_task(Routine routine, double rows, double cols, double inner) {
  const double leaf = std::min(inner, cols);
  const double levels = std::log2(cols / leaf);
  const bool is_qr = routine == Routine::qr;
  return {1,
          is_qr ? qr_panel_flops(rows, cols) : lu_flops(rows, cols),
          (rows - cols / 2) * cols * (is_qr ? 3.5 * levels + leaf : 1.5 * levels + leaf / 4),
          rows * cols,
          (is_qr ? 20 : 5) * cols / leaf,
          true};
}

std::vector<Step> steps_of(Routine routine, const Tiling& tiling) {
  const auto real = [](Index value) { return static_cast<double>(value); };
  std::vector<Step> steps;
  for (const Span panel : tiling.panels()) {
    const Shape shape{real(tiling.rows),  real(tiling.rows - panel.begin),
                      panel.length(),     real(tiling.cols - panel.end),
                      real(tiling.outer), real(tiling.height)};
    steps.push_back(step_for(routine, shape, real(tiling.inner)));
  }
  return steps;
}

}  // namespace hetra::dense
