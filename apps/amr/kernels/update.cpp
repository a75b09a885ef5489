#include "kernels/update.hpp"

namespace hetra::amr {
namespace {

template <int Dimensions>
constexpr Kernel update{
    "update",
    [](auto z, auto y, auto x, auto n, const auto& patch, auto x_weight, auto y_weight,
       [[maybe_unused]] auto z_weight, auto part, auto to, auto start, auto state, auto flux) {
      const auto at = offset_in(patch.padded, z, y, x);
      const auto outflow = [&](int axis, auto stride) {
        return flux(axis * to.extent(0) + n, at + stride) - flux(axis * to.extent(0) + n, at);
      };
      auto loss = x_weight * outflow(0, 1) + y_weight * outflow(1, patch.padded.row);
      if constexpr (Dimensions == 3) loss += z_weight * outflow(2, patch.padded.plane);
      // Two weights would not add up to exactly 1, and the totals would drift.
      const auto own = offset_in(patch.stored, z, y, x);
      to(n, own) = start(n, own) + part * (state(n, at) - start(n, own) - loss);
    }};

constexpr Kernel clear_cells{"clear", [](auto z, auto y, auto x, auto n, const auto& patch,
                                         auto to) { to(n, offset_in(patch.padded, z, y, x)) = 0; }};

constexpr Kernel add_source{"add source", [](auto z, auto y, auto x, auto n, const auto& patch,
                                             auto weight, auto to, auto from) {
                              const auto at = offset_in(patch.padded, z, y, x);
                              to(n, at) += weight * from(n, at);
                            }};

}  // namespace

Cost UpdateList::cost_for(const Field& field, double flops, double accesses) const {
  const auto values = static_cast<double>(table_.items() * field.array.extent(0));
  return {values * flops, values * accesses * sizeof(double)};
}

void UpdateList::run(Sequence& sequence, const Field& to, const Field& start, double part,
                     const Field& state, const Field& flux, std::array<double, 3> weights) const {
  const auto run_with = [&](const auto& kernel, double dimensions) {
    sequence.parallel_for(table_, to.array.extent(0), kernel, weights[0], weights[1], weights[2],
                          part, out(to.array), in(start.array), in(state.array), in(flux.array),
                          cost(cost_for(to, 3 * dimensions + 3, dimensions + 3)));
  };
  weights[2] == 0 ? run_with(update<2>, 2) : run_with(update<3>, 3);
}

void UpdateList::clear(Sequence& sequence, const Field& field) const {
  sequence.parallel_for(table_, field.array.extent(0), clear_cells, out(field.array),
                        cost(cost_for(field, 0, 1)));
}

void UpdateList::add(Sequence& sequence, const Field& to, double weight, const Field& from) const {
  sequence.parallel_for(table_, to.array.extent(0), add_source, weight, out(to.array),
                        in(from.array), cost(cost_for(to, 2, 3)));
}

}  // namespace hetra::amr
