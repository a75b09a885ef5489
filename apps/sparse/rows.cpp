#include "rows.hpp"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <numeric>

#include "memory.hpp"
#include "numbers.hpp"
#include "over_ranks.hpp"
#include "slices.hpp"

namespace hetra::sparse {

template <class T>
struct Triplet {
  std::int32_t row;
  std::int32_t column;
  T value;
};

namespace {

// The starts hold the length of each row, one place late.
template <class T>
void make_room(Csr<T>& a) {
  std::partial_sum(a.starts.begin(), a.starts.end(), a.starts.begin());
  reserve_huge(a.columns, a.starts.back());
  reserve_huge(a.values, a.starts.back());
  a.columns.resize(a.starts.back());
  a.values.resize(a.starts.back());
}

// `each(take)` gives `take` the row, column and value of every entry, and is called twice. The
// entries of a row keep their order. They must lie in the rows `held`.
template <class T>
Csr<T> assembled(Index rows, Index cols, const Box<1>& held, const auto& each) {
  const Index first = held.lo[0];
  Csr<T> made = holding_no_rows<T>(rows, cols, first);
  reserve_huge(made.starts, held.size() + 1);
  made.starts.resize(held.size() + 1);
  each([&](Index row, Index /*column*/, T /*value*/) { ++made.starts[row - first + 1]; });
  make_room(made);
  std::vector<std::int64_t> next = made.starts;
  each([&](Index row, Index column, T value) {
    const Index at = next[row - first]++;
    made.columns[at] = static_cast<std::int32_t>(column);
    made.values[at] = value;
  });
  return made;
}

template <class T>
Csr<T> from_triplets(Index rows, Index cols, const Box<1>& held,
                     const std::vector<Triplet<T>>& entries) {
  return assembled<T>(rows, cols, held, [&](const auto& take) {
    for (const auto& [row, column, value] : entries) take(row, column, value);
  });
}

template <class T>
Csr<T> from_messages(Runtime& runtime, Index rows, Index cols, const Box<1>& held,
                     std::map<int, std::vector<Triplet<T>>> outgoing) {
  std::vector<Triplet<T>> received;
  for (const auto& [from, entries] : runtime.all_to_all(std::exchange(outgoing, {})))
    received.insert(received.end(), entries.begin(), entries.end());
  return from_triplets(rows, cols, held, received);
}

template <class T>
void each_entry(const Csr<T>& a, const Box<1>& rows, const auto& take) {
  for (auto row = static_cast<std::int32_t>(rows.lo[0]); row < rows.hi[0]; ++row) {
    for (const Index at : entries_of_row(a, row)) take(row, a.columns[at], a.values[at]);
  }
}

// Joins the parts of a matrix as soon as they are in order. A part's memory is then used again
// while it is in the cache, and touching new memory costs more than computing most rows.
template <class T>
class PartJoiner {
 public:
  PartJoiner(const Division& rows, Index cols)
      : rows_(rows), made_(holding_no_rows<T>(rows.size, cols, rows.own.lo[0])) {
    reserve_huge(made_.starts, rows.own.size() + 1);
  }

  // Leaves `part` empty.
  void take(Index first, Csr<T>& part) {
    const std::scoped_lock lock(mutex_);
    if (first == next_row()) {
      append(part);
    } else {
      early_[first] = part;
    }
    while (const auto node = early_.extract(next_row())) append(node.mapped());
    part.starts.resize(1);
    part.columns.clear();
    part.values.clear();
  }

  Csr<T> finish() && { return std::move(made_); }

 private:
  Index next_row() const { return made_.end_row(); }

  void append(const Csr<T>& part) {
    for (const Index end : std::span(part.starts).subspan(1))
      made_.starts.push_back(made_.entries() + end);
    // Room that is never used takes only addresses.
    if (const auto needed = static_cast<std::size_t>(made_.starts.back());
        needed > made_.values.capacity()) {
      const std::size_t room = 2 * needed * rows_.own.size() / (next_row() - rows_.own.lo[0]);
      reserve_huge(made_.columns, room);
      reserve_huge(made_.values, room);
    }
    made_.columns.insert(made_.columns.end(), part.columns.begin(), part.columns.end());
    made_.values.insert(made_.values.end(), part.values.begin(), part.values.end());
  }

  const Division& rows_;
  std::mutex mutex_;
  Csr<T> made_;
  std::map<Index, Csr<T>> early_;
};

}  // namespace

void for_own_rows(const Division& division, const std::function<void(Index, Index)>& part) {
  const Index first = division.own.lo[0];
  apps::privately(division.runtime, "set up rows", [&] {
    inspect_in_parts(division.runtime, division.own.size(),
                     [&](Index begin, Index end) { part(first + begin, first + end); });
  });
}

template <class T>
void RowSum<T>::append_to(Csr<T>& matrix) {
  std::sort(listed_.data(), listed_.data() + count_);
  drain([&](std::int32_t column, T value) {
    matrix.columns.push_back(column);
    matrix.values.push_back(value);
  });
  matrix.starts.push_back(matrix.entries());
}

template <Scalar T>
Csr<T> built_by_rows(const Division& rows, Index cols,
                     const std::function<void(std::function<void(const AppendRows<T>&)>)>& work) {
  PartJoiner<T> joiner(rows, cols);
  const Index height = std::clamp<Index>(rows.own.size() / 256, 32, 4096);
  std::atomic<Index> next = rows.own.lo[0];
  const Index end = rows.own.hi[0];
  const auto take_parts = [&](const AppendRows<T>& append) {
    Csr<T> part;
    for (Index first = 0; (first = next.fetch_add(height)) < end;) {
      append(first, std::min(first + height, end), part);
      joiner.take(first, part);
    }
  };
  apps::privately(rows.runtime, "set up rows", [&] {
    // The first tasks to start do all of it, and the count only has to give every core one.
    inspect_in_parts(rows.runtime, 64 * rows.own.size(), [&](Index /*begin*/, Index /*end*/) {
      if (next < end) work(take_parts);
    });
  });
  return std::move(joiner).finish();
}

template <Scalar T>
Csr<T> transpose_of(const Csr<T>& a, const Division& rows, const Division& cols, bool conjugates) {
  const auto each_mirrored = [&](const auto& take) {
    each_entry(a, rows.own, [&](std::int32_t i, std::int32_t j, T value) {
      take(j, i, conjugates ? conjugate(value) : value);
    });
  };
  if (rows.portions.empty()) return assembled<T>(a.cols, a.rows, {0, a.cols}, each_mirrored);
  std::map<int, std::vector<Triplet<T>>> outgoing;
  each_mirrored([&](std::int32_t row, std::int32_t column, T value) {
    outgoing[cols.owner_of(row)].push_back({row, column, value});
  });
  return from_messages(rows.runtime, a.cols, a.rows, cols.own, std::move(outgoing));
}

template <Scalar T>
Csr<T> fetch_rows(const Csr<T>& a, const Division& rows, std::span<const std::int32_t> needed) {
  const auto requests = apps::by_other_owners(rows.portions, rows.runtime.rank(), needed);
  Box<1> held = rows.own;
  for (const auto& [rank, asked] : requests)
    held = {std::min<Index>(held.lo[0], asked.front()),
            std::max<Index>(held.hi[0], asked.back() + 1)};

  std::map<int, std::vector<Triplet<T>>> answers;
  const auto answer = [&](const Box<1>& asked, int rank) {
    each_entry(a, asked, [&](std::int32_t row, std::int32_t column, T value) {
      answers[rank].push_back({row, column, value});
    });
  };
  answer(rows.own, rows.runtime.rank());
  for (const auto& [rank, asked] : rows.runtime.all_to_all(requests)) {
    for (const std::int32_t row : asked) answer({row, row + 1}, rank);
  }
  return from_messages(rows.runtime, a.rows, a.cols, held, std::move(answers));
}

template <Scalar T>
Csr<T> whole_of(const Csr<T>& a, const Division& rows) {
  std::vector<Triplet<T>> own;
  each_entry(a, rows.own, [&](std::int32_t row, std::int32_t column, T value) {
    own.push_back({row, column, value});
  });
  return from_triplets(a.rows, a.cols, {0, a.rows}, rows.joined(std::move(own)));
}

template <Scalar T>
std::vector<T> diagonal_of(const Csr<T>& a, const Division& rows) {
  std::vector<T> diagonal(static_cast<std::size_t>(rows.own.size()));
  for_own_rows(rows, [&](Index first, Index end) {
    each_entry(a, {first, end}, [&](Index row, Index column, T value) {
      if (column == row) diagonal[row - rows.own.lo[0]] += value;
    });
  });
  return diagonal;
}

template <Scalar T>
std::string infinity_in(const Csr<T>& a, const Division& rows) {
  const auto end = a.values.begin() + a.start(rows.own.hi[0]);
  const auto found = std::find_if(a.values.begin() + a.start(rows.own.lo[0]), end,
                                  [](T value) { return !is_finite(value); });
  if (found == end) return rows.first_of({});
  const Index at = found - a.values.begin();
  return rows.first_of(
      fmt::format("the matrix holds an infinity or a NaN: ({}, {}) is {}",
                  a.first_row + (std::ranges::upper_bound(a.starts, at) - a.starts.begin()),
                  a.columns[at] + 1, spelled(*found)));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                       \
  template class RowSum<T>;                                                                  \
  template Csr<T> built_by_rows(                                                             \
      const Division&, Index,                                                                \
      const std::function<void(std::function<void(const AppendRows<T>&)>)>&);                \
  template Csr<T> transpose_of(const Csr<T>&, const Division&, const Division&, bool);       \
  template Csr<T> fetch_rows(const Csr<T>&, const Division&, std::span<const std::int32_t>); \
  template Csr<T> whole_of(const Csr<T>&, const Division&);                                  \
  template std::vector<T> diagonal_of(const Csr<T>&, const Division&);                       \
  template std::string infinity_in(const Csr<T>&, const Division&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
