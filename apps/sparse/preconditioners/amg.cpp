// The set-up runs on the host. The cycle is only products and vector updates, on any devices.
#include <hetra/sparse/preconditioners.hpp>

#include <fmt/core.h>

#include <array>
#include <mutex>

#include "inspected.hpp"
#include "preconditioners/coarsening.hpp"
#include "preconditioners/jacobi.hpp"
#include "rows.hpp"
#include "vector_space.hpp"

namespace hetra::sparse {
namespace {

constexpr Index most_rows_to_invert = 200;
constexpr std::size_t most_levels = 25;
// Two weighted steps are the Chebyshev polynomial of the fourth kind, whose roots are at
// sin^2(pi / 5) and sin^2(2 pi / 5). It needs no lower bound on the eigenvalues (Lottes, 2023).
constexpr std::array smoothing_weights{2.894427190999916, 1.105572809000084};

template <Scalar T>
class Hierarchy final : public detail::OperatorState<T> {
 public:
  using Matrix = std::shared_ptr<const detail::Inspected<T>>;

  // With `earlier`, it takes that one's transfers.
  Hierarchy(Matrix a, double strength, const Hierarchy* earlier)
      : detail::OperatorState<T>(a->runtime, a->rows, a->cols), pattern_(a->pattern_digest()) {
    if (earlier != nullptr) a->require_same_pattern(earlier->pattern_);
    std::vector<T> diagonal = detail::invertible_diagonal(*a, "AMG");
    if (!a->infinity().empty()) throw SetupFailure(a->infinity());
    const bool is_hermitian = a->asymmetry().empty();
    while (true) {
      Level& level = levels_.emplace_back(a);
      if (a->rows <= most_rows_to_invert) {
        level.inverse = a->owning(dense_inverse(a->csr, a->division), a->division, Formats::csr);
        return;
      }
      const Coarsening<T> coarsening(a->csr, a->division, std::move(diagonal), is_hermitian);
      level.scales = level.space.from_own(coarsening.smoother());
      if (earlier != nullptr) {
        level.prolongation = earlier->levels_[levels_.size() - 1].prolongation;
        level.restriction = earlier->levels_[levels_.size() - 1].restriction;
      } else if (levels_.size() < most_levels) {
        add_transfers(level, coarsening, strength);
      }
      if (!level.restriction) return;
      const Division& coarse = level.restriction->division;
      a = a->owning(galerkin_product(level.restriction->csr, coarse, a->csr, a->division,
                                     level.prolongation->csr),
                    coarse, a->formats);
      diagonal = diagonal_of(a->csr, coarse);
    }
  }

  void apply(const Buffer<const T>& b, const Buffer<T>& x) const override {
    // The levels' vectors are shared, so one cycle is submitted whole before the next.
    const std::scoped_lock lock(mutex_);
    cycle(levels_.begin(), b, x);
  }

  std::vector<Index> sizes() const {
    std::vector<Index> all;
    all.reserve(levels_.size());
    for (const Level& level : levels_) all.push_back(level.a->rows);
    return all;
  }

 private:
  struct Level {
    explicit Level(Matrix matrix) : a(std::move(matrix)) {}

    Matrix a;
    Matrix inverse;  // of the last level, if that is small
    Matrix prolongation;
    Matrix restriction;
    VectorSpace<T> space{a->division};
    Buffer<const T> scales;
    Buffer<T> work = space.make();
    Buffer<T> b = space.make();  // the first level has the caller's instead of these two
    Buffer<T> x = space.make();
  };

  // There are none if they would not make the problem much smaller. In a graph where all vertices
  // are close to each other, smoothing them would make the next matrix dense.
  static void add_transfers(Level& level, const Coarsening<T>& coarsening, double strength) {
    const detail::Inspected<T>& a = *level.a;
    for (const bool smooths : {true, false}) {
      auto [p, coarse] = coarsening.prolongation(strength, smooths);
      if (coarse.size == 0 || 10 * coarse.size > 8 * a.rows) return;
      Csr<T> r = transpose_of(p, a.division, coarse, true);
      if (smooths && would_fill_in(r, coarse, a.csr, p)) continue;
      level.restriction = a.owning(std::move(r), coarse, a.formats);
      level.prolongation = a.owning(std::move(p), a.division, a.formats);
      return;
    }
  }

  void cycle(auto level, const Buffer<const T>& b, const Buffer<T>& x) const {
    if (level->inverse) return level->inverse->apply(b, x);
    const auto weight = [](std::size_t step) { return T(RealOf<T>(smoothing_weights[step])); };
    const auto relax = [&](std::optional<T> by, const Buffer<T>& from, const Buffer<T>& to) {
      level->a->relax(by, level->scales, b, from, to);
    };
    level->space.scale(weight(0), level->scales, b, level->work);
    relax(weight(1), level->work, x);
    if (level->restriction) {
      const auto next = level + 1;
      relax(std::nullopt, x, level->work);
      level->restriction->apply(level->work, next->b);
      cycle(next, next->b, next->x);
      level->prolongation->update(1, next->x, 1, x);
    }
    relax(weight(1), x, level->work);
    relax(weight(0), level->work, x);
  }

  std::uint64_t pattern_;
  std::vector<Level> levels_;
  mutable std::mutex mutex_;
};

double checked_strength(const AmgSettings& settings) {
  if (settings.strength >= 0 && settings.strength < 1) return settings.strength;
  throw UsageError(fmt::format("the strength {} is not from 0 to below 1", settings.strength));
}

}  // namespace

template <Scalar T>
Amg<T>::Amg(const SparseMatrix<T>& matrix, const AmgSettings& settings)
    : LinearOperator<T>(std::make_shared<const Hierarchy<T>>(
          detail::state_as<detail::Inspected>(matrix), checked_strength(settings), nullptr)) {}

template <Scalar T>
Amg<T> Amg<T>::updated(const SparseMatrix<T>& matrix) const {
  Amg made = *this;
  static_cast<LinearOperator<T>&>(made) = LinearOperator<T>(std::make_shared<const Hierarchy<T>>(
      detail::state_as<detail::Inspected>(matrix), 0, detail::state_as<Hierarchy>(*this).get()));
  return made;
}

template <Scalar T>
std::vector<Index> Amg<T>::levels() const {
  return detail::state_as<Hierarchy>(*this)->sizes();
}

template class Amg<float>;
template class Amg<double>;
template class Amg<std::complex<float>>;
template class Amg<std::complex<double>>;

}  // namespace hetra::sparse
