// Which solvers to try for a matrix. docs/solvers.md lists the rules.
#pragma once

#include <hetra/sparse/solvers.hpp>

#include <cmath>
#include <vector>

namespace hetra::sparse {

// What the choice depends on.
struct Traits {
  bool is_hermitian = false;
  bool has_positive_diagonal = true;
  double off_diagonal = 0;      // the most that a row's other entries add up to, over its diagonal
  double least_row = INFINITY;  // of the sums of a row's absolute values
  double largest_row = 0;
  double rows = 0;
  double entries = 0;

  // Takes in those of other rows.
  void add(const Traits& other) {
    has_positive_diagonal &= other.has_positive_diagonal;
    off_diagonal = std::max(off_diagonal, other.off_diagonal);
    least_row = std::min(least_row, other.least_row);
    largest_row = std::max(largest_row, other.largest_row);
    entries += other.entries;
  }
};

struct Candidate {
  Method method;
  Preconditioner preconditioner;
  const char* reason;
  IluSettings ilu;
  Index patience = 300;  // iterations, if another candidate follows
};

// In the order in which to try them. There is at least one.
std::vector<Candidate> candidates_for(const Traits& matrix, const Choice& choice);

}  // namespace hetra::sparse
