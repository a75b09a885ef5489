#include "solvers/candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hetra::sparse {
namespace {

// As complete as about 10^10 operations and 10^8 entries allow.
IluSettings nearly_complete(const Traits& matrix, bool keeps_definite) {
  const double per_row = std::min(std::sqrt(1e10 / matrix.rows), 5e7 / matrix.rows);
  const double fill = std::max(5.0, per_row * matrix.rows / std::max(1.0, matrix.entries));
  return {1e-12, fill, Ordering::minimum_degree, keeps_definite};
}

}  // namespace

std::vector<Candidate> candidates_for(const Traits& matrix, const Choice& choice) {
  using enum Preconditioner;
  const bool may_be_definite = matrix.is_hermitian && matrix.has_positive_diagonal;
  const Method general = choice.method.value_or(Method::gmres);
  const Method first = choice.method.value_or(may_be_definite ? Method::cg : Method::gmres);
  std::vector<Candidate> all;
  if (choice.preconditioner) {
    const char* reason = choice.method     ? "both were given"
                         : may_be_definite ? "symmetric with a positive diagonal"
                                           : "not symmetric with a positive diagonal";
    all.push_back({first, *choice.preconditioner, reason, {}, INT64_MAX});
    if (first != general) {
      all.push_back({general, *choice.preconditioner, "cg failed", {.keeps_definite = false}});
    }
    return all;
  }
  if (matrix.off_diagonal <= 0.9) {
    all.push_back({first, jacobi, "the diagonal dominates", {}});
  } else if (may_be_definite) {
    all.push_back({first, amg, "symmetric with a positive diagonal", {}, 1000});
  } else if (matrix.off_diagonal <= 1.01 && matrix.rows >= 10'000) {
    all.push_back({first, amg, "large, and its rows are like those of diffusion", {}, 60});
  }
  const bool is_cg = general == Method::cg;
  all.push_back({general,
                 ilu,
                 all.empty() ? "a general matrix" : "the first choice failed",
                 {.keeps_definite = is_cg}});
  all.push_back(
      {general, ilu, "the usual factorisation dropped too much", nearly_complete(matrix, is_cg)});
  return all;
}

std::string_view name_of(Method method) {
  return std::array{"cg", "bicgstab", "gmres"}.at(static_cast<std::size_t>(method));
}

std::string_view name_of(Preconditioner preconditioner) {
  return std::array{"none", "jacobi", "ilu", "amg"}.at(static_cast<std::size_t>(preconditioner));
}

}  // namespace hetra::sparse
