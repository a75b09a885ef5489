#include "coupling.hpp"

namespace hetra::amr {
namespace {

Exchange averages_between(const Layout& coarse, const Layout& fine) {
  const Point& ratio = fine.geometry().ratio();
  std::vector<Exchange::Demand> demands;
  for (const Patch& patch : coarse.patches())
    demands.push_back({patch.cells, patch.batch, patch.stored});
  const Needs needs{[&](const Cells& box) { return std::vector<Image>{{refined(box, ratio)}}; },
                    [&](const Cells& box) { return coarsened(box, ratio); }};
  return {Exchange::state_of(fine, ratio), coarse, demands, routes_between(fine, coarse, needs)};
}

std::optional<Routes> reversed(std::optional<Routes> routes) {
  if (routes) std::swap(routes->in, routes->out);
  return routes;
}

}  // namespace

Coupling::Coupling(SharedLayout coarse, const SharedLayout& fine, const Edges& edges)
    : coarse_(std::move(coarse)),
      average_weight_(1 / static_cast<double>(fine->geometry().ratio().size())),
      coarse_side_(*coarse_, edges, Register::Side::coarse),
      fine_side_(*fine, edges, Register::Side::fine),
      averages_(averages_between(*coarse_, *fine)),
      fine_sums_({*fine, fine_side_.places, index_of(fine_side_.places)}, *coarse_,
                 coarse_side_.demands(), reversed(edges.routes())) {
  std::vector<std::vector<Move>> corrections(coarse_->batches().size());
  for (auto place = coarse_side_.places.begin(); const auto& [edge, patch] : edges.of_coarse()) {
    corrections[patch->batch].push_back(
        {edge.cells.extent(), {patch->stored, edge.cells.lo}, {place->stored, place->cells.lo}});
    ++place;
  }
  corrections_ = std::vector<MoveList>(corrections.begin(), corrections.end());
  if (fine->law().guards_refluxing())
    guard_ = std::make_shared<RefluxGuard>(*coarse_, fine, edges, coarse_side_, fine_side_);
}

void Coupling::correct(const Arrays& coarse_state, const Arrays& fine_state,
                       const std::optional<EndOfStep>& end) const {
  const bool is_after_step = end.has_value();
  if (end && guard_)
    guard_->submit(coarse_state, coarse_side_.sums, fine_state, fine_side_.sums, *end);
  const Arrays averages = averages_.send(fine_state);
  const Arrays fine_sums = is_after_step ? fine_sums_.send(fine_side_.sums) : Arrays{};
  for (std::size_t batch = 0; batch < coarse_state.size(); ++batch) {
    const bool refluxes = is_after_step && fine_sums_.reaches(batch);
    if (!refluxes && !averages_.reaches(batch)) continue;
    Accesses accesses;
    accesses.add(coarse_state[batch], Mode::inout);
    if (refluxes) accesses.add(coarse_side_.sums[batch], Mode::inout);
    const auto sums =
        refluxes ? fine_sums_.receive(accesses, batch, fine_sums) : Exchange::Delivery{};
    const auto average = averages_.receive(accesses, batch, averages);
    const auto apply = [average, sums, corrections = corrections_[batch], weight = average_weight_](
                           Sequence& sequence, const Locals& locals) {
      if (sums.exchange) {
        sums.into(sequence, {locals[1]}, locals, 1, true);
        corrections.accumulate(sequence, {locals[0]}, {locals[1]});
      }
      average.into(sequence, {locals[0]}, locals, weight, false);
    };
    const Index cells = averages_.cells_for(batch) + 2 * fine_sums_.cells_for(batch);
    coarse_->batches()[batch].site.submit("reflux and average down", apply, accesses.list(),
                                          cost(cost_of_moving(cells, coarse_->law().components)),
                                          priority(1));
  }
}

}  // namespace hetra::amr
