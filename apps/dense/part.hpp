// The pieces of a matrix that tasks are given.
#pragma once

#include <hetra/access.hpp>
#include <hetra/dense/matrix.hpp>

#include <algorithm>
#include <vector>

namespace hetra::dense {

struct Span {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  double length() const { return static_cast<double>(size()); }
};

// Cuts at the multiples of `step`, so that a device finds a later, shorter piece inside one that it
// holds.
inline std::vector<Span> cut(Span whole, Index step) {
  std::vector<Span> pieces;
  for (Index begin = whole.begin; begin < whole.end; begin = pieces.back().end) {
    pieces.push_back({begin, std::min(whole.end, (begin / step + 1) * step)});
  }
  return pieces;
}

// A box of a matrix, or its adjoint.
template <class T>
struct Part {
  Matrix<T> stored;
  bool is_adjoint = false;

  Index rows() const { return is_adjoint ? stored.cols() : stored.rows(); }
  Index cols() const { return is_adjoint ? stored.rows() : stored.cols(); }
  Part adjoint() const { return {stored, !is_adjoint}; }
  Part operator()(Span rows, Span cols) const {
    if (is_adjoint) std::swap(rows, cols);
    return {{stored.columns.slice(Box<2>{{cols.begin, rows.begin}, {cols.end, rows.end}})},
            is_adjoint};
  }
};

// A Part, or a slice of a vector, and what a task does with it.
template <class Data>
struct Use {
  Data data;
  Mode mode;
};

template <class Data>
Use<Data> read(Data data) {
  return {std::move(data), Mode::in};
}

template <class Data>
Use<Data> overwrite(Data data) {
  return {std::move(data), Mode::overwrite};
}

template <class Data>
Use<Data> update(Data data) {
  return {std::move(data), Mode::inout};
}

// An uninitialised tile, for one run of a task.
struct Workspace {
  Index rows = 0;
  Index cols = 0;
};

}  // namespace hetra::dense
