#include "kernels/moves.hpp"

namespace hetra::amr {
namespace {

constexpr Kernel copy_cells{"copy cells", [](auto z, auto y, auto x, auto n, const auto& move,
                                             auto first, auto weight, auto to, auto from) {
                              to(first + n, offset_in(move.to, z, y, x)) =
                                  weight * from(n, offset_in(move.from, z, y, x));
                            }};

constexpr Kernel add_cells{
    "add cells",
    [](auto z, auto y, auto x, auto n, const auto& move, auto weight, auto to, auto from) {
      to(n, offset_in(move.to, z, y, x)) += weight * from(n, offset_in(move.from, z, y, x));
    }};

constexpr Kernel gather_cells{
    "gather cells", [](auto z, auto y, auto x, auto n, const auto& move, auto weight, auto adds,
                       auto to, auto... sources) {
      auto value = k::var(x, 0.0);
      int source = 0;
      (k::when(move.source == source++, [&] { value = sources(n, offset_in(move.from, z, y, x)); }),
       ...);
      auto&& target = to(n, offset_in(move.to, z, y, x));
      target = k::select(adds, [&] { return target + 0.0; }, 0.0) + weight * value;
    }};

constexpr Kernel accumulate_cells{
    "accumulate cells", [](auto z, auto y, auto x, auto n, const auto& move, auto to, auto from) {
      k::atomic_add(to(n, offset_in(move.to, z, y, x)), from(n, offset_in(move.from, z, y, x)));
    }};

constexpr Kernel sum_cells{
    "sum cells", [](auto z, auto y, auto x, auto n, const auto& move, auto x_weight, auto y_weight,
                    auto z_weight, auto adds, auto to, auto from) {
      const auto component = move.axis * to.extent(0) + n;
      auto sum = k::var(x, 0.0);
      k::loop(0, move.span[2], [&](auto l) {
        k::loop(0, move.span[1], [&](auto j) {
          const auto first =
              offset_in(move.from, z * move.span[2] + l, y * move.span[1] + j, x * move.span[0]);
          k::loop(0, move.span[0], [&](auto i) { sum += from(component, first + i); });
        });
      });
      const auto weight =
          k::select(move.axis == 0, x_weight, k::select(move.axis == 1, y_weight, z_weight));
      auto&& target = to(n, offset_in(move.to, z, y, x));
      target = k::select(adds, [&] { return target + 0.0; }, 0.0) + sum * move.sign * weight;
    }};

// The commonest sum, which vectorises since its loops have constant bounds. It adds in the same
// order.
template <int Depth>
constexpr Kernel halve_cells{
    "halve cells",
    [](auto z, auto y, auto x, auto n, const auto& move, auto weight, auto to, auto from) {
      auto sum = k::var(x, 0.0);
      for (int place = 0; place < 4 * Depth; ++place)
        sum += from(n, offset_in(move.from, Depth * z + place / 4, 2 * y + place / 2 % 2,
                                 2 * x + place % 2));
      to(n, offset_in(move.to, z, y, x)) = sum * weight;
    }};

}  // namespace

MoveList::MoveList(const std::vector<Move>& moves) {
  std::vector<MoveRow> rows;
  rows.reserve(moves.size());
  bool is_alike = !moves.empty();
  for (const Move& move : moves) {
    const auto span = [&](int d) { return static_cast<int>(move.span[d]); };
    rows.push_back({table_box({{}, move.size}),
                    move.to.strided(),
                    move.from.strided(),
                    {span(0), span(1), span(2)},
                    move.axis,
                    move.sign,
                    move.source});
    source_cells_ += move.source_cells();
    if (move.span != moves[0].span || move.axis != 0 || move.sign != 1) is_alike = false;
  }
  if (is_alike) common_span_ = moves[0].span;
  table_ = BoxTable(std::move(rows));
}

Cost MoveList::cost_for(Index components) const {
  const auto values = static_cast<double>((source_cells_ + table_.items()) * components);
  return {values, values * sizeof(double)};
}

void MoveList::run(Sequence& sequence, const Field& to, const Field& from,
                   std::array<double, 3> weights, bool adds) const {
  const Index components = to.array.extent(0);
  const auto total = cost(cost_for(components));
  const auto halve = [&](const auto& kernel) {
    sequence.parallel_for(table_, components, kernel, weights[0], out(to.array), in(from.array),
                          total);
  };
  if (common_span_ == Point{2, 2, 1} && !adds) {
    halve(halve_cells<1>);
  } else if (common_span_ == Point{2, 2, 2} && !adds) {
    halve(halve_cells<2>);
  } else if (common_span_ != ones) {
    sequence.parallel_for(table_, components, sum_cells, weights[0], weights[1], weights[2], adds,
                          out(to.array), in(from.array), total);
  } else if (adds) {
    sequence.parallel_for(table_, components, add_cells, weights[0], out(to.array), in(from.array),
                          total);
  } else {
    sequence.parallel_for(table_, components, copy_cells, Index{0}, weights[0], out(to.array),
                          in(from.array), total);
  }
}

void MoveList::gather(Sequence& sequence, const Field& to,
                      std::span<const Local<double, 2>> sources, double weight, bool adds) const {
  const Index components = to.array.extent(0);
  const auto source = [&](std::size_t place) { return in(sources[place % sources.size()]); };
  sequence.parallel_for(table_, components, gather_cells, weight, adds, out(to.array), source(0),
                        source(1), source(2), source(3), cost(cost_for(components)));
}

void MoveList::accumulate(Sequence& sequence, const Field& to, const Field& from) const {
  const Index components = to.array.extent(0);
  sequence.parallel_for(table_, components, accumulate_cells, out(to.array), in(from.array),
                        cost(cost_for(components)));
}

void MoveList::insert(Sequence& sequence, const Field& to, Index first, const Field& from) const {
  const Index components = from.array.extent(0);
  sequence.parallel_for(table_, components, copy_cells, first, 1.0, out(to.array), in(from.array),
                        cost(cost_for(components)));
}

}  // namespace hetra::amr
