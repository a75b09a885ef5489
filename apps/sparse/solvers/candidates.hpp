// Which solvers to try for a matrix. docs/solvers.md lists the rules.
#pragma once

#include <hetra/sparse/solvers.hpp>

#include <vector>

namespace hetra::sparse {

// What the choice depends on.
struct Traits {
  bool is_hermitian = false;
  bool has_positive_diagonal = true;
  double off_diagonal = 0;  // the most that a row's other entries add up to, over its diagonal
  double rows = 0;
  double entries = 0;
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
