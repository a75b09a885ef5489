#include "kernels/mixing.hpp"

namespace hetra::amr {
namespace {

// Of a face's share of the fine cells.
constexpr std::array<double, MixingList::trials - 1> borrowed_in_trial{0, 1.0 / 64, 1.0 / 8, 1};
constexpr int last_trial = MixingList::trials - 1;

// Calls body(the cell's offset in the fine state, its offset in the copy).
void for_each_borrowed(const auto& z, const auto& y, const auto& x, const auto& part,
                       const auto& ratio, const auto& body) {
  const auto first = offset_in(part.sums, z, y, x) * part.span[0] * part.span[1] * part.span[2];
  k::loop(0, part.span[2], [&](auto l) {
    k::loop(0, part.span[1], [&](auto j) {
      k::loop(0, part.span[0], [&](auto i) {
        body(offset_in(part.fine, z * ratio + l, y * ratio + j, x * ratio + i),
             first + (l * part.span[1] + j) * part.span[0] + i);
      });
    });
  });
}

// `volume` is that of a fine cell, in coarse ones.
constexpr Kernel propose_mixtures{
    "propose mixtures",
    [](auto z, auto y, auto x, auto n, const auto& part, auto ratio, auto volume, auto states,
       auto fine_before, auto fine, auto fine_sums, auto coarse, auto coarse_sums, auto failures) {
      auto total = k::var(x, 0.0);
      auto count = k::var(x, 0.0);
      for_each_borrowed(z, y, x, part, ratio, [&](auto cell, auto copy) {
        fine_before(n, copy) = fine(n, cell);
        total += fine(n, cell);
        count += 1.0;
      });
      const auto face = offset_in(part.sums, z, y, x);
      const auto refluxed =
          coarse(n, face) + part.outer_faces * (coarse_sums(n, face) + fine_sums(n, face));
      const auto share = volume * part.outer_faces / part.inner_faces;
      for (int trial = 0; const double borrowed : borrowed_in_trial) {
        states(n, trial++ * coarse.extent(1) + face) =
            (refluxed + borrowed * share * total) / (1 + borrowed * share * count);
      }
      states(n, last_trial * coarse.extent(1) + face) = coarse(n, face);
      k::when(face + n == 0, [&] { failures(0, 0) = 0.0; });
    }};

constexpr Kernel apply_mixtures{
    "apply mixtures", [](auto z, auto y, auto x, auto /*layer*/, const auto& part, auto ratio,
                         auto fine, auto fine_sums, auto states, auto verdicts, auto fine_before,
                         auto coarse, auto coarse_sums, auto failures) {
      const auto face = offset_in(part.sums, z, y, x);
      auto chosen = k::var(x, face);
      auto borrowed = k::var(x, -1.0);
      for (int trial = last_trial; trial-- > 0;) {
        const auto at = trial * coarse.extent(1) + face;
        const auto is_admitted = verdicts(0, at) > 0;
        chosen = k::select(is_admitted, at, chosen);
        borrowed =
            k::select(is_admitted, borrowed_in_trial[static_cast<std::size_t>(trial)], borrowed);
      }
      k::when(k::all(borrowed < 0, verdicts(0, last_trial * coarse.extent(1) + face) > 0),
              [&] { k::atomic_add(failures(0, 0), 1.0); });
      k::when(borrowed > 0, [&] {
        k::loop(0, fine.extent(0), [&](auto n) {
          const auto mixture = states(n, chosen);
          fine_sums(n, face) =
              (mixture - coarse(n, face)) / part.outer_faces - coarse_sums(n, face);
          for_each_borrowed(z, y, x, part, ratio, [&](auto cell, auto copy) {
            k::atomic_add(fine(n, cell),
                          borrowed / part.inner_faces * (mixture - fine_before(n, copy)));
          });
        });
      });
    }};

}  // namespace

MixingList::MixingList(const std::vector<Mixing>& parts, const Point& ratio) : ratio_(ratio) {
  std::vector<MixingRow> rows;
  rows.reserve(parts.size());
  for (const Mixing& part : parts) {
    const auto span = [&](int d) { return d == part.axis ? depth : static_cast<int>(ratio[d]); };
    rows.push_back({table_box(part.faces),
                    Corner{part.sums}.strided(),
                    part.fine.strided(),
                    {span(0), span(1), span(2)},
                    part.outer_faces,
                    part.inner_faces});
  }
  table_ = BoxTable(std::move(rows));
}

Cost MixingList::cost_for(Index components, Index accesses) const {
  const auto values = static_cast<double>(table_.items() * components * accesses);
  return {values, values * sizeof(double)};
}

Field MixingList::propose(Sequence& sequence, const Fields& fields, const Field& states) const {
  const Index components = states.array.extent(0);
  Field fine_before{
      sequence.temporary<double>(Extent{components, table_.items() * fine_cells_of_face()})};
  sequence.parallel_for(table_, components, propose_mixtures, static_cast<int>(ratio_[0]),
                        1 / static_cast<double>(ratio_.size()), out(states.array),
                        out(fine_before.array), in(fields.fine_state.array),
                        in(fields.fine_sums.array), in(fields.coarse_cells.array),
                        in(fields.coarse_sums.array), out(fields.failures.array),
                        cost(cost_for(components, 2 * fine_cells_of_face() + trials + 3)));
  return fine_before;
}

void MixingList::apply(Sequence& sequence, const Fields& fields, const Field& states,
                       const Field& verdicts, const Field& fine_before) const {
  sequence.parallel_for(table_, 1, apply_mixtures, static_cast<int>(ratio_[0]),
                        out(fields.fine_state.array), out(fields.fine_sums.array), in(states.array),
                        in(verdicts.array), in(fine_before.array), in(fields.coarse_cells.array),
                        in(fields.coarse_sums.array), out(fields.failures.array),
                        cost(cost_for(1, trials)));
}

}  // namespace hetra::amr
