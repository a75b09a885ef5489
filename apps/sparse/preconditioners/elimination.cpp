#include "preconditioners/elimination.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "memory.hpp"
#include "numbers.hpp"

namespace hetra::sparse {
namespace {

template <class T>
T scaled_entry(const Csr<T>& a, const Arrangement& arrangement, Index row, Index at) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;
  return T(Wide{a.values[at]} * arrangement.row_scales[row] *
           arrangement.column_scales[a.columns[at]]);
}

// Columns keep their old numbers until the end, since exchanges change their places.
template <class T>
class ThresholdElimination {
 public:
  ThresholdElimination(const Csr<T>& a, const IluSettings& settings, bool pivots,
                       Arrangement& arrangement)
      : a_(a), settings_(settings), pivots_(pivots), arrangement_(arrangement) {}

  FactorValues<T> run(FactorPattern& pattern) && {
    // Room that is never used takes only addresses, and saves copies as the factors grow.
    const auto room = static_cast<std::size_t>(std::min(1 + settings_.fill, 4.0) *
                                               static_cast<double>(a_.entries()));
    for (Csr<T>* factor : {&lower_, &upper_}) {
      reserve_huge(factor->columns, room);
      reserve_huge(factor->values, room);
    }
    for (step_ = 0; step_ < a_.rows; ++step_) {
      load_row();
      eliminate();
      store_row();
    }
    const Index lower_entries = lower_.entries();
    pattern = {std::move(lower_.starts), std::move(lower_.columns)};
    for (Index row = 1; row <= a_.rows; ++row)
      pattern.starts.push_back(lower_entries + upper_.starts[row]);
    pattern.columns.insert(pattern.columns.end(), upper_.columns.begin(), upper_.columns.end());
    for (std::int32_t& column : pattern.columns) column = place_of_[column];
    lower_.values.insert(lower_.values.end(), upper_.values.begin(), upper_.values.end());
    return {std::move(lower_.values), std::move(diagonal_)};
  }

 private:
  enum class Kind : std::uint8_t { absent, original, fill };

  struct Entry {
    double size;  // infinite for one of the matrix's own
    std::int32_t column;
    T value;
  };

  void add(std::int32_t column, T term, Kind kind) {
    if (kinds_[column] == Kind::absent) {
      kinds_[column] = kind;
      row_[column] = {};
      place_of_[column] < step_ ? pending_.push(place_of_[column]) : beyond_.push_back(column);
    }
    row_[column] += term;
  }

  void load_row() {
    const Index row = arrangement_.rows[step_];
    double largest = 0;
    for (Index at = a_.starts[row]; at < a_.starts[row + 1]; ++at) {
      const T value = scaled_entry(a_, arrangement_, row, at);
      add(a_.columns[at], value, Kind::original);
      largest = std::max<double>(largest, std::abs(value));
    }
    add(arrangement_.columns[step_], T{}, Kind::fill);
    row_size_ = largest > 0 ? largest : 1;
    const Index length = a_.starts[row + 1] - a_.starts[row];
    const double usual = static_cast<double>(std::max(length, a_.entries() / a_.rows));
    const double own_share = settings_.fill * usual;
    allowed_ += 2 * own_share;
    // Minimum degree puts nearly all new entries into the last rows. So those get what the others
    // have left, until the work has grown too long.
    constexpr Index most_operations = 10'000'000'000;
    const bool shares =
        settings_.ordering == Ordering::minimum_degree && operations_ < most_operations;
    const double spare = allowed_ - static_cast<double>(lower_.entries() + upper_.entries());
    most_new_ = static_cast<Index>(
        std::min<double>(own_share + (shares ? std::max(0.0, spare) / 1000 : 0), a_.rows));
  }

  // Takes an entry out of the row. Its size is 0 if it is to be dropped.
  Entry take(std::int32_t column) {
    const double size = std::abs(row_[column]);
    const bool is_original = std::exchange(kinds_[column], Kind::absent) == Kind::original;
    return {is_original                         ? INFINITY
            : size > settings_.drop * row_size_ ? size
                                                : 0,
            column, row_[column]};
  }

  void eliminate() {
    // Without a limit, one row of a badly ordered matrix could use all of the earlier ones.
    Index new_ones_left = 3 * most_new_;
    while (!pending_.empty()) {
      const Index place = pending_.top();
      pending_.pop();
      Entry entry = take(arrangement_.columns[place]);
      if (entry.size == 0 || (!std::isinf(entry.size) && new_ones_left-- <= 0)) continue;
      entry.value /= diagonal_[place];
      kept_.push_back(entry);
      operations_ += upper_.starts[place + 1] - upper_.starts[place];
      for (Index at = upper_.starts[place], end = upper_.starts[place + 1]; at < end; ++at)
        add(upper_.columns[at], -entry.value * upper_.values[at], Kind::fill);
    }
    append_largest(lower_);
  }

  void store_row() {
    // An exchange spoils the ordering, so it is made only for a much larger pivot.
    constexpr double least_share = 0.01;
    const auto size_of = [&](std::int32_t column) { return std::abs(row_[column]); };
    std::int32_t& pivot = arrangement_.columns[step_];
    const std::int32_t largest = std::ranges::max(beyond_, {}, size_of);
    if (pivots_ && size_of(pivot) < least_share * size_of(largest)) {
      const std::int32_t place = std::exchange(place_of_[largest], step_);
      place_of_[pivot] = place;
      std::swap(pivot, arrangement_.columns[place]);
    }
    const double least = epsilon_of<T> * row_size_;
    const double substitute = std::max(settings_.drop, std::pow(epsilon_of<T>, 0.875)) * row_size_;
    const bool is_usable = pivots_ ? size_of(pivot) > least : std::real(row_[pivot]) > least;
    diagonal_.push_back(is_usable ? row_[pivot] : T(RealOf<T>(pivots_ ? substitute : row_size_)));
    for (const std::int32_t column : beyond_) {
      const Entry entry = take(column);
      if (column != pivot && entry.size > 0) kept_.push_back(entry);
    }
    beyond_.clear();
    append_largest(upper_);
  }

  void append_largest(Csr<T>& factor) {
    const auto is_original = [](const Entry& entry) { return std::isinf(entry.size); };
    const Index count =
        std::min(std::ssize(kept_), std::ranges::count_if(kept_, is_original) + most_new_);
    std::ranges::nth_element(kept_, kept_.begin() + count, std::greater<>(), &Entry::size);
    for (const Entry& entry : std::span(kept_).first(count)) {
      factor.columns.push_back(entry.column);
      factor.values.push_back(entry.value);
    }
    factor.starts.push_back(factor.entries());
    kept_.clear();
  }

  const Csr<T>& a_;
  const IluSettings& settings_;
  bool pivots_;
  Arrangement& arrangement_;
  Order place_of_ = inverse_of(arrangement_.columns);
  Csr<T> lower_;
  Csr<T> upper_;
  std::vector<T> diagonal_;
  double allowed_ = 0;  // entries, for the rows so far
  Index operations_ = 0;

  // The row in hand.
  std::int32_t step_ = 0;
  double row_size_ = 0;
  Index most_new_ = 0;
  std::vector<T> row_ = std::vector<T>(place_of_.size());
  std::vector<Kind> kinds_ = std::vector<Kind>(place_of_.size());
  std::priority_queue<std::int32_t, Order, std::greater<>> pending_;  // places before the diagonal
  std::vector<std::int32_t> beyond_;                                  // the other columns
  std::vector<Entry> kept_;
};

}  // namespace

template <Scalar T>
FactorValues<T> eliminate_by_threshold(const Csr<T>& a, const IluSettings& settings, bool pivots,
                                       Arrangement& arrangement, FactorPattern& pattern) {
  return ThresholdElimination<T>(a, settings, pivots, arrangement).run(pattern);
}

template <Scalar T>
std::optional<FactorValues<T>> eliminate_in_pattern(const Csr<T>& a, const Arrangement& arrangement,
                                                    const FactorPattern& pattern, bool is_definite,
                                                    double shift) {
  const Index n = a.rows;
  const Order place_of = inverse_of(arrangement.columns);
  const auto& [starts, columns] = pattern;
  FactorValues<T> made{std::vector<T>(columns.size()), std::vector<T>(place_of.size())};
  // What falls outside the pattern lands here too, and is cleared before that place is next used.
  std::vector<T> row(place_of.size());
  for (Index step = 0; step < n; ++step) {
    for (const Index triangle : {step, n + step}) {
      for (const Index column : pattern.view().row(triangle)) row[column] = {};
    }
    row[step] = {};
    const Index source = arrangement.rows[step];
    double largest = 0;
    for (Index at = a.starts[source]; at < a.starts[source + 1]; ++at) {
      const T value = scaled_entry(a, arrangement, source, at);
      row[place_of[a.columns[at]]] += value;
      largest = std::max<double>(largest, std::abs(value));
    }
    row[step] *= RealOf<T>(1 + shift);
    for (Index at = starts[step]; at < starts[step + 1]; ++at) {
      const Index earlier = columns[at];
      const T factor = made.entries[at] = row[earlier] / made.pivots[earlier];
      for (Index from = starts[n + earlier], end = starts[n + earlier + 1]; from < end; ++from)
        row[columns[from]] -= factor * made.entries[from];
    }
    for (Index at = starts[n + step]; at < starts[n + step + 1]; ++at)
      made.entries[at] = row[columns[at]];
    made.pivots[step] = is_definite ? std::real(row[step]) : row[step];
    const double size = is_definite ? std::real(row[step]) : std::abs(row[step]);
    if (!(size > std::sqrt(epsilon_of<T>) * largest)) return std::nullopt;
  }
  return made;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                     \
  template FactorValues<T> eliminate_by_threshold(const Csr<T>&, const IluSettings&, bool, \
                                                  Arrangement&, FactorPattern&);           \
  template std::optional<FactorValues<T>> eliminate_in_pattern(                            \
      const Csr<T>&, const Arrangement&, const FactorPattern&, bool, double);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
