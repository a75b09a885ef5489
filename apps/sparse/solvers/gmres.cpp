// Saad's flexible GMRES, which keeps the preconditioned vectors too. Two rounds of classical
// Gram-Schmidt take three passes over the basis, and the host reads their sums once.
#include <hetra/sparse/solvers.hpp>

#include <fmt/core.h>

#include <cmath>

#include "solvers/hessenberg.hpp"
#include "solvers/projection.hpp"
#include "solvers/solve.hpp"

namespace hetra::sparse {
namespace {

constexpr Kernel keep_vector{"gmres keep", [](auto i, auto factor, auto row, auto v, auto basis) {
                               v[i] *= factor;
                               basis(row, i) = v[i];
                             }};

// w loses a combination of the first `subtracted` rows of the basis. Then `sums` gains its products
// with the first `compared` rows, and after those its square.
constexpr auto project_element = [](auto i, auto subtracted, auto compared, auto weights,
                                    auto basis, auto w, auto sums) {
  auto value = k::var(i, ElementOf<decltype(w)>{});
  value = w[i];
  k::loop(0, subtracted, [&](auto row) { value -= weights[row] * basis(row, i); });
  w[i] = value;
  k::loop(0, compared, [&](auto row) { sums[row] += conjugate(basis(row, i)) * value; });
  sums[compared] += conjugate(value) * value;
};

template <Scalar T>
class GmresIteration final : public detail::Iteration {
 public:
  GmresIteration(detail::Solve<T>& solve, int restart)
      : solve_(solve), restart_(static_cast<int>(std::min<Index>(restart, solve.r.size()))) {}

  std::string iterate() override {
    constexpr int most_idle_cycles = 3;
    double mark = solve_.length();
    for (int idle_cycles = 0; idle_cycles < most_idle_cycles;) {
      if (const std::optional<std::string> end = cycle()) return *end;
      const double residual = solve_.true_residual();
      if (!std::isfinite(residual)) return solve_.overflow();
      if (residual == 0) return {};
      idle_cycles = solve_.length() < 0.99 * mark ? 0 : idle_cycles + 1;
      if (idle_cycles == 0) mark = solve_.length();
    }
    const std::string cause = solve_.stagnation(solve_.relative(solve_.length()));
    return is_dependent_ ? cause + ", since the matrix or its preconditioner is singular" : cause;
  }

 private:
  using Real = RealOf<T>;

  Buffer<T, 2> make_basis() const {
    const auto made = runtime_.buffer<T>(Extent{Index{restart_}, solve_.r.size()});
    Ownership<2> portions;
    for (const auto& [box, rank] : space_.division.portions)
      portions.push_back({{{0, box.lo[0]}, {restart_, box.hi[0]}}, rank});
    if (!portions.empty()) runtime_.distribute(made, portions);
    return made;
  }

  // Gives the result of iterate(), unless it has to restart.
  std::optional<std::string> cycle() {
    std::optional<std::string> end;
    double length = solve_.length();
    Hessenberg problem(length);
    Buffer<T> v = solve_.r;
    Buffer<T> w = spare_;
    for (bool goes_on = true; goes_on && !end; std::swap(v, w)) {
      if (!solve_.exhaustion().empty()) {
        end = solve_.exhaustion();
        break;
      }
      const int row = problem.size();
      space_.launch(keep_vector, Real(1 / length), row, inout(v), out(basis_));
      if (preconditioner_) {
        preconditioner_->apply(v, z_);
        space_.launch(keep_vector, Real{1}, row, inout(z_), out(directions_));
      }
      solve_.system.a.apply(preconditioner_ ? z_ : v, w);
      const std::vector<Hessenberg::Number> column = orthogonalise(w, row + 1);
      length = column.back().real();
      if (!std::ranges::all_of(column, is_finite<Hessenberg::Number>)) {
        end = solve_.overflow();
        break;
      }
      is_dependent_ = !problem.add(column, 8 * epsilon_of<T>);
      if (solve_.count(problem.residual())) end = "";
      goes_on = !is_dependent_ && problem.size() < restart_ && std::isnormal(Real(1 / length));
    }
    add_to_solution(problem.solution());
    return end;
  }

  Buffer<T> sums_of(Index pass) const {
    return sums_.slice(pass * (restart_ + 1), (pass + 1) * (restart_ + 1));
  }

  void project(int subtracted, int compared, Index weights_pass, const Buffer<T, 2>& basis,
               const Buffer<T>& w, Index pass) const {
    // All of its rows, so that a device allocates its part of the basis once.
    const auto columns = [rows = restart_](const Box<1>& chunk) {
      return Box<2>{{0, chunk.lo[0]}, {rows, chunk.hi[0]}};
    };
    space_.launch(
        Kernel{"gmres project", project_element, cpu(project_blocks<T>)}, subtracted, compared,
        in(sums_of(weights_pass)), in(basis, columns), inout(w), reduce(sums_of(pass), plus),
        space_.streaming(2.0 * (subtracted + compared), std::max(subtracted, compared) + 2));
  }

  // Returns the column of the Hessenberg matrix.
  std::vector<Hessenberg::Number> orthogonalise(const Buffer<T>& w, int count) const {
    runtime_.fill(sums_, T{});
    project(0, count, 2, basis_, w, 0);
    project(count, count, 0, basis_, w, 1);
    project(count, 0, 1, basis_, w, 2);
    const auto sums = runtime_.host_view(in(sums_));
    std::vector<Hessenberg::Number> column;
    column.reserve(count + 1);
    for (int row = 0; row < count; ++row) column.emplace_back(sums[row] + sums[restart_ + 1 + row]);
    column.emplace_back(std::sqrt(std::real(sums[2 * (Index{restart_} + 1)])));
    return column;
  }

  void add_to_solution(const std::vector<Hessenberg::Number>& y) const {
    if (y.empty()) return;
    {
      const auto weights = runtime_.host_view(overwrite(sums_));
      std::ranges::fill(weights, T{});
      for (Index row = 0; const Hessenberg::Number element : y) {
        const Hessenberg::Number weight = -element * double{solve_.unscale()};
        if constexpr (std::is_floating_point_v<T>) {
          weights[row++] = static_cast<T>(weight.real());
        } else {
          weights[row++] = static_cast<T>(weight);
        }
      }
    }
    project(static_cast<int>(y.size()), 0, 0, directions_, solve_.x, 1);
  }

  detail::Solve<T>& solve_;
  int restart_;
  const VectorSpace<T>& space_ = solve_.space;
  Runtime& runtime_ = space_.runtime();
  const std::optional<LinearOperator<T>>& preconditioner_ = solve_.system.preconditioner;
  Buffer<T, 2> basis_ = make_basis();
  Buffer<T, 2> directions_ = preconditioner_ ? make_basis() : basis_;
  Buffer<T> spare_ = space_.make();
  Buffer<T> z_ = space_.make();
  Buffer<T> sums_ = runtime_.buffer<T>(3 * (Index{restart_} + 1));
  bool is_dependent_ = false;
};

}  // namespace

template <Scalar T>
Gmres<T>::Gmres(const LinearOperator<T>& a,
                const std::type_identity_t<std::optional<LinearOperator<T>>>& preconditioner,
                int restart)
    : KrylovSolver<T>(std::make_shared<const detail::System<T>>(
          a, preconditioner, [restart](detail::Solve<T>& solve) {
            return std::make_unique<GmresIteration<T>>(solve, restart);
          })) {
  if (restart < 1 || restart > 1000)
    throw UsageError(fmt::format("GMRES restarts after 1 to 1000 iterations, not {}", restart));
}

template class Gmres<float>;
template class Gmres<double>;
template class Gmres<std::complex<float>>;
template class Gmres<std::complex<double>>;

}  // namespace hetra::sparse
