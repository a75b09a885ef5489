// Applying an incomplete factorisation: a launch for each stage of L, and then of U. Ranks each
// factorise their own block of the diagonal, or all of a small matrix.
#include <hetra/sparse/preconditioners.hpp>

#include <fmt/core.h>

#include <mutex>
#include <ranges>

#include "inspected.hpp"
#include "over_ranks.hpp"
#include "preconditioners/factorisation.hpp"
#include "rows.hpp"
#include "vector_space.hpp"

namespace hetra::sparse {
namespace {

// Up to here the whole matrix is worth its repeated work: a block of it may even be singular.
constexpr Index most_entries_to_gather = 500'000;

constexpr Kernel pick_and_scale{"ilu order", [](auto i, auto places, auto scales, auto x, auto y) {
                                  y[i] = scales[i] * x[places[i]];
                                }};

// An item solves `length` rows in turn, upwards if `step` is -1. Both triangles have ones on their
// diagonals.
constexpr Kernel substitute_rows{
    "ilu substitute", [](auto i, auto first, auto step, auto length, auto triangle, auto starts,
                         auto columns, auto values, auto v) {
      k::loop(0, length, [&](auto done) {
        const auto row = first + i + step * done;
        auto value = k::var(i, ElementOf<decltype(v)>{});
        value = v[row];
        k::loop(starts[triangle + row], starts[triangle + row + 1],
                [&](auto at) { value -= values[at] * v[columns[at]]; });
        v[row] = value;
      });
    }};

template <class T>
Csr<T> diagonal_block(const Csr<T>& a, const Box<1>& rows) {
  const auto size = static_cast<std::int32_t>(rows.size());
  Csr<T> block{size, size};
  for (Index row = rows.lo[0]; row < rows.hi[0]; ++row) {
    for (const Index at : entries_of_row(a, row)) {
      const Index column = a.columns[at] - rows.lo[0];
      if (column < 0 || column >= size) continue;
      block.columns.push_back(static_cast<std::int32_t>(column));
      block.values.push_back(a.values[at]);
    }
    block.starts.push_back(block.entries());
  }
  return block;
}

// One rank's factors as buffers. U's columns are divided by their pivots, which join the scales.
template <class T>
class Substitution {
 public:
  // `wanted` are the elements of the result that this rank needs.
  Substitution(Runtime& runtime, Factorisation<T> factors, const Box<1>& wanted)
      : runtime_(runtime), structure_(std::move(factors.structure)) {
    const auto& [arrangement, pattern, stages, is_definite, unmatched] = *structure_;
    auto& [entries, pivots] = factors.values;
    for (Index at = pattern.starts[pattern.rows()]; at < std::ssize(entries); ++at)
      entries[at] /= pivots[pattern.columns[at]];
    std::vector<T> before;
    for (const Index row : arrangement.rows)
      before.push_back(RealOf<T>(arrangement.row_scales[row]));
    const Order place_of = inverse_of(arrangement.columns);
    std::vector<T> after;
    for (Index column = wanted.lo[0]; column < wanted.hi[0]; ++column)
      after.push_back(RealOf<T>(arrangement.column_scales[column]) / pivots[place_of[column]]);

    rows_ = shared(arrangement.rows);
    starts_ = shared(pattern.starts);
    columns_ = shared(pattern.columns);
    places_ =
        runtime.adopt(Order(place_of.begin() + wanted.lo[0], place_of.begin() + wanted.hi[0]));
    values_ = runtime.adopt(std::move(entries));
    before_ = runtime.adopt(std::move(before));
    after_ = runtime.adopt(std::move(after));
  }

  void submit(const Buffer<const T>& x, const Buffer<T>& work, const Buffer<T>& y) const {
    const Index n = rows_.size();
    runtime_.parallel_for(n, pick_and_scale, in(rows_), in(before_), in(x), out(work));
    const auto solve = [&](const Stage& stage, Index triangle) {
      const Index size = stage.end - stage.begin;
      const std::vector<std::int64_t>& starts = structure_->pattern.starts;
      const auto entries = starts[triangle + stage.end] - starts[triangle + stage.begin];
      if (entries == 0) return;
      const bool is_upwards = triangle > 0 && !stage.is_parallel;
      runtime_.parallel_for(
          stage.is_parallel ? size : 1, substitute_rows, is_upwards ? stage.end - 1 : stage.begin,
          is_upwards ? -1 : 1, stage.is_parallel ? 1 : size, triangle, in(starts_), in(columns_),
          in(values_), inout(work),
          cost(Cost{2 * static_cast<double>(entries),
                    static_cast<double>((entries + 2 * size) * (sizeof(T) + 4))}));
    };
    for (const Stage& stage : structure_->stages) solve(stage, 0);
    for (const Stage& stage : std::views::reverse(structure_->stages)) solve(stage, n);
    runtime_.parallel_for(y.size(), pick_and_scale, in(places_), in(after_), in(work), out(y));
  }

  // Each rank has other launches to make, which it may do inside a task.
  void submit_as_task(const Buffer<const T>& x, const Buffer<T>& y) const {
    runtime_.submit(
        "ilu",
        [self = *this, x, y](const auto&... /*views*/) {
          self.submit(x, self.runtime_.template buffer<T>(x.size()), y);
        },
        overwrite(y), in(x), in(rows_), in(starts_), in(columns_), in(places_), in(values_),
        in(before_), in(after_));
  }

  const std::shared_ptr<const FactorStructure>& structure() const { return structure_; }

 private:
  template <class Element>
  Buffer<const Element> shared(const std::vector<Element>& array) const {
    return runtime_.adopt(std::shared_ptr<const std::vector<Element>>(structure_, &array));
  }

  Runtime& runtime_;
  std::shared_ptr<const FactorStructure> structure_;
  Buffer<const std::int32_t> rows_;
  Buffer<const std::int64_t> starts_;
  Buffer<const std::int32_t> columns_;
  Buffer<const std::int32_t> places_;
  Buffer<const T> values_;
  Buffer<const T> before_;
  Buffer<const T> after_;
};

template <Scalar T>
class IluState final : public detail::OperatorState<T> {
 public:
  IluState(const detail::Inspected<T>& a, const IluSettings& given, const IluState* earlier)
      : detail::OperatorState<T>(a.runtime, a.rows, a.cols),
        settings(given),
        pattern_(a.pattern_digest()),
        space_(a.division),
        is_whole_(a.division.portions.empty() ||
                  apps::sum_over_ranks(a.runtime, a.entries_of(a.division.own).size()) <=
                      most_entries_to_gather),
        substitution_(a.runtime, factors_of(a, earlier),
                      is_whole_ ? a.division.own : Box<1>{0, a.division.own.size()}) {}

  void apply(const Buffer<const T>& x, const Buffer<T>& y) const override {
    // The work vector is shared, so one application is submitted whole before the next.
    const std::scoped_lock lock(mutex_);
    if (space_.division.portions.empty()) return substitution_.submit(x, work_, y);
    const auto read_for = [all = Box<1>{0, x.size()}, is_whole = is_whole_](Box<1> own) {
      return is_whole ? all : own;
    };
    const auto submit = [&](Box<1> own) {
      substitution_.submit_as_task(x.slice(read_for(own)), work_.slice(own));
    };
    this->runtime.submit_group("ilu", overwrite(work_), submit, in(x, read_for));
    space_.scale(1, work_, y);
  }

  const IluSettings settings;

 private:
  Factorisation<T> factors_of(const detail::Inspected<T>& a, const IluState* earlier) const {
    detail::require_square(a.rows, a.cols);
    const bool is_valid = settings.drop >= 0 && settings.drop <= 1 && settings.fill >= 0;
    if (!is_valid) {
      throw UsageError(
          fmt::format("ILU needs a drop from 0 to 1 and a fill of 0 or more, not {} and {}",
                      settings.drop, settings.fill));
    }
    if (earlier != nullptr) a.require_same_pattern(earlier->pattern_);
    const Division& division = a.division;
    if (!a.infinity().empty()) throw SetupFailure(a.infinity());
    const auto is_positive = [](T entry) { return std::real(entry) > 0; };
    const bool is_definite =
        settings.keeps_definite && a.asymmetry().empty() &&
        division
            .first_of(std::ranges::all_of(diagonal_of(a.csr, division), is_positive) ? "" : "no")
            .empty();

    std::optional<Csr<T>> part;
    if (!division.portions.empty())
      part = is_whole_ ? whole_of(a.csr, division) : diagonal_block(a.csr, division.own);
    Factorisation<T> made = factorise(part ? *part : a.csr, settings, is_definite,
                                      earlier ? earlier->substitution_.structure() : nullptr);
    if (const std::optional<Index> row = made.structure->unmatched_row; row && is_whole_) {
      throw SetupFailure(fmt::format(
          "the matrix is singular: row {} is empty, or among rows that have entries in fewer "
          "columns than their number",
          *row + 1));
    }
    return made;
  }

  std::uint64_t pattern_;
  VectorSpace<T> space_;
  bool is_whole_;
  Substitution<T> substitution_;
  Buffer<T> work_ = space_.make();
  mutable std::mutex mutex_;
};

}  // namespace

template <Scalar T>
Ilu<T>::Ilu(const SparseMatrix<T>& matrix, const IluSettings& settings)
    : LinearOperator<T>(std::make_shared<const IluState<T>>(
          *detail::state_as<detail::Inspected>(matrix), settings, nullptr)) {}

template <Scalar T>
Ilu<T> Ilu<T>::updated(const SparseMatrix<T>& matrix) const {
  const auto earlier = detail::state_as<IluState>(*this);
  Ilu made = *this;
  static_cast<LinearOperator<T>&>(made) = LinearOperator<T>(std::make_shared<const IluState<T>>(
      *detail::state_as<detail::Inspected>(matrix), earlier->settings, earlier.get()));
  return made;
}

template class Ilu<float>;
template class Ilu<double>;
template class Ilu<std::complex<float>>;
template class Ilu<std::complex<double>>;

}  // namespace hetra::sparse
