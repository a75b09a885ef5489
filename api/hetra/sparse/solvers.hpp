// Every solver and preconditioner. docs/solvers.md says which to use.
#pragma once

#include <hetra/sparse/conjugate_gradient.hpp>
#include <hetra/sparse/preconditioners.hpp>
#include <hetra/sparse/vectors.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::sparse {

// The constructors throw UsageError unless the operators are square, of one size and one runtime.

// For any square operator, with two products in an iteration and seven vectors in all.
template <Scalar T>
class BiCgStab : public KrylovSolver<T> {
 public:
  explicit BiCgStab(
      const LinearOperator<T>& a,
      const std::type_identity_t<std::optional<LinearOperator<T>>>& preconditioner = std::nullopt);
};

// For any square operator. Only rounding makes its residual grow. It starts again after `restart`
// iterations, from 1 to 1000, and keeps a vector for each of those, or two with a preconditioner.
template <Scalar T>
class Gmres : public KrylovSolver<T> {
 public:
  explicit Gmres(
      const LinearOperator<T>& a,
      const std::type_identity_t<std::optional<LinearOperator<T>>>& preconditioner = std::nullopt,
      int restart = 30);
};

enum class Method : std::uint8_t { cg, bicgstab, gmres };
enum class Preconditioner : std::uint8_t { none, jacobi, ilu, amg };

std::string_view name_of(Method method);
std::string_view name_of(Preconditioner preconditioner);

// What is left empty is chosen from the matrix.
struct Choice {
  std::optional<Method> method;
  std::optional<Preconditioner> preconditioner;
};

// One method and preconditioner, and what came of them.
struct Attempt : Convergence {
  Method method = Method::gmres;
  Preconditioner preconditioner = Preconditioner::none;
  std::string reason;  // for choosing them
  double setup_seconds = 0;
};

struct Solution : Attempt {
  std::vector<Attempt> given_up;  // before this one
};

// Chooses a solver for a matrix, and goes on to a more robust one if that fails. Later solves start
// with the one that it has come to. One thread at a time may use it.
//
//   const Solution result = AutomaticSolver(matrix).solve(b, x);
template <Scalar T>
class AutomaticSolver {
 public:
  // Throws UsageError if the matrix is not square, or if cg is chosen and it is not Hermitian.
  explicit AutomaticSolver(const SparseMatrix<T>& matrix, const Choice& choice = {});

  // As KrylovSolver's. The limit on iterations is for all attempts together, and a SetupFailure
  // becomes the `cause`.
  Solution solve(const Buffer<const T>& b, const Buffer<T>& x,
                 const Stopping& stopping = {detail::usual_tolerance<T>});

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace hetra::sparse
