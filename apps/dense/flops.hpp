// The counts that tasks declare and the model uses. `rows` are those from the diagonal down.
#pragma once

namespace hetra::dense {

inline double lu_flops(double rows, double cols) { return cols * cols * (rows - cols / 3); }

// With the triangle of the block reflector.
inline double qr_panel_flops(double rows, double cols) { return 3 * lu_flops(rows, cols); }

inline double reflection_flops(double rows, double reflectors, double cols) {
  return (4 * rows - reflectors) * reflectors * cols;
}

// Rows are exchanged a cache line at a time, of which one element is wanted.
inline double swapped_elements(double pivots, double cols) { return 18 * pivots * cols; }

}  // namespace hetra::dense
