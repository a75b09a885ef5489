#include "strips.hpp"

#include <set>

#include "dealing.hpp"
#include "routines.hpp"

namespace hetra::dense {

template <class T>
std::optional<Strips<T>> Strips<T>::of(const Graph<T>& graph, const Tiling& tiling,
                                       const Part<T>& a) {
  Runtime& runtime = graph.runtime();
  if (runtime.ranks() == 1 || a.stored.columns.size() == 0) return std::nullopt;
  const Ownership<2> first_column = runtime.ownership(a({0, a.rows()}, {0, 1}).stored.columns);
  std::set<int> ranks;
  for (const Portion<2>& portion : first_column) ranks.insert(portion.rank);
  const Index count = std::ssize(ranks);
  const Index dealt = grain_of(first_column, 1);
  if (count < 2 || dealt % tiling.outer != 0) return std::nullopt;

  const Span first_turn{0, std::min(count * dealt, a.rows())};
  Ownership<2> owners = runtime.ownership(a(first_turn, {0, a.cols()}).stored.columns);
  if (grain_of(owners, 1) % dealt != 0) return std::nullopt;
  Index owned = 0;
  for (auto& [box, rank] : owners) {
    box.lo[1] = box.lo[1] / dealt * tiling.outer;
    box.hi[1] = (box.hi[1] + dealt - 1) / dealt * tiling.outer;
    owned += box.size();
  }
  Strips strips(graph, tiling.outer, dealt, count, a.cols());
  if (owned != strips.work_.stored.columns.size()) return std::nullopt;
  runtime.distribute(strips.work_.stored.columns, owners);
  return strips;
}

template <class T>
std::vector<Span> Strips<T>::rows_for(Span strips, Span rows) const {
  const auto first_row_from = [&](Index at) { return (at + block_ - 1) / block_ * dealt_; };
  const Index turn = count_ * dealt_;
  std::vector<Span> found;
  for (Index start = rows.begin / turn * turn; start < rows.end; start += turn) {
    const Span own{std::max(rows.begin, start + first_row_from(strips.begin)),
                   std::min(rows.end, start + first_row_from(strips.end))};
    if (own.size() > 0) found.push_back(own);
  }
  return found;
}

template <class T>
void subtract_from_rest(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, Span panel,
                        const Part<T>& factors, Span rows) {
  const Group<T> group(graph, a, {{panel.end, a.rows()}, {panel.end, a.cols()}});
  const auto subtract = [&](Rectangle part) {
    for (const Span column : cut(part.cols, tiling.outer)) {
      for (const Span piece : cut(part.rows, tiling.height)) {
        submit_product(graph, tiling.priority(panel, column), a(piece, panel),
                       factors(rows, column), a(piece, column));
      }
    }
  };
  group.submit("update", subtract, group.reads(a, in_rows(panel)),
               group.reads(factors, in_columns(rows)));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                   \
  template class Strips<T>;                                                              \
  template void subtract_from_rest(const Graph<T>&, const Tiling&, const Part<T>&, Span, \
                                   const Part<T>&, Span);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
