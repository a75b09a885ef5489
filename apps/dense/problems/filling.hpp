// Puts a Source into the memory that a routine works in.
#pragma once

#include "dense/problems/source.hpp"

namespace hetra::dense_runs {

// Cholesky leaves the upper triangle alone, so it starts with the zeros that the factor has there.
enum class Kept : std::uint8_t { all, lower_triangle };

// A block, by column and row from `corner`, as for Source::fill.
template <class T>
void fill(const Source& source, Kept kept, const View<T, 2>& block, const Extent<2>& corner);

// All ranks call it. Each gets only what it owns.
template <class T>
Buffer<T, 2> distributed_copy(Runtime& runtime, const Source& source, Kept kept,
                              const Ownership<2>& ownership);

}  // namespace hetra::dense_runs
