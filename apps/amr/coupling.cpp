#include "coupling.hpp"

namespace hetra::amr {
namespace {

std::vector<MoveList> lists_for(const Layout& layout, const std::vector<std::vector<Move>>& moves) {
  std::vector<MoveList> lists(moves.size());
  for (std::size_t batch = 0; batch < lists.size(); ++batch) {
    if (layout.batches()[batch].site.runs_bodies()) lists[batch] = MoveList(moves[batch]);
  }
  return lists;
}

class RegisterPlan {
 public:
  explicit RegisterPlan(const Layout& layout)
      : layout_(layout), faces_(layout.batches().size()), cells_(faces_.size()) {}

  // Returns where the edge's sums are kept.
  Corner add(const Edge& edge, const Patch& patch, const Point& face, const Point& span, int sign) {
    const Point size = edge.cells.extent();
    const Corner kept{Window::dense(cells_[patch.batch], {{}, size})};
    cells_[patch.batch] += size.size();
    faces_[patch.batch].push_back({size, kept, {patch.padded, face}, span, edge.axis, sign});
    return kept;
  }

  Coupling::Register make_register() const {
    return {lists_for(layout_, faces_),
            layout_.make_arrays(layout_.law().components,
                                [&](std::size_t batch) { return cells_[batch]; })};
  }

 private:
  const Layout& layout_;
  std::vector<std::vector<Move>> faces_;
  std::vector<Index> cells_;
};

}  // namespace

Coupling::Coupling(SharedLayout coarse, const SharedLayout& fine_layout)
    : coarse_(std::move(coarse)),
      average_weight_(1 / static_cast<double>(fine_layout->geometry().ratio().size())) {
  const Layout& fine = *fine_layout;
  const Point& ratio = fine.geometry().ratio();
  std::vector<Exchange::Link> links;
  for (const Patch& patch : fine.patches()) {
    coarse_->index().for_each_meeting(coarsened(patch.cells, ratio), [&](std::size_t at,
                                                                         const Cells& cells) {
      const Patch& under = coarse_->patches()[at];
      links.push_back(
          {patch.batch,
           under.batch,
           {cells.extent(), {under.stored, cells.lo}, {patch.stored, cells.lo * ratio}, ratio}});
    });
  }
  averages_ = std::make_shared<Exchange>(fine, *coarse_, links);

  RegisterPlan coarse_plan(*coarse_);
  RegisterPlan fine_plan(fine);
  links.clear();
  std::vector<RefluxGuard::Faces> guarded;
  std::vector<std::vector<Move>> corrections(coarse_->batches().size());
  for (const Edge& edge :
       fine.law().refluxes ? edges_between(*coarse_, fine) : std::vector<Edge>{}) {
    Point across;
    across[edge.axis] = edge.is_above ? 0 : 1;
    Point span = ratio;
    span[edge.axis] = 1;
    const int inward = edge.is_above ? 1 : -1;
    const Corner own = coarse_plan.add(edge, *edge.coarse, edge.cells.lo + across, ones, -inward);
    const Corner finer =
        fine_plan.add(edge, *edge.fine, (edge.unwrapped + across) * ratio, span, inward);
    const Point size = edge.cells.extent();
    links.push_back({edge.fine->batch, edge.coarse->batch, {size, own, finer}});
    corrections[edge.coarse->batch].push_back({size, {edge.coarse->stored, edge.cells.lo}, own});
    if (fine.law().tests_states) guarded.push_back({edge, own.window, finer.window});
  }
  coarse_side_ = coarse_plan.make_register();
  fine_side_ = fine_plan.make_register();
  fine_sums_ = std::make_shared<Exchange>(fine, *coarse_, links);
  corrections_ = lists_for(*coarse_, corrections);
  if (!guarded.empty()) guard_ = std::make_shared<RefluxGuard>(*coarse_, fine_layout, guarded);
}

void Coupling::correct(const Arrays& coarse_state, const Arrays& fine_state,
                       std::optional<double> end_of_step) const {
  const bool is_after_step = end_of_step.has_value();
  if (is_after_step && guard_)
    guard_->submit(coarse_state, coarse_side_.sums, fine_state, fine_side_.sums, *end_of_step);
  const Arrays averages = averages_->send(fine_state);
  const Arrays fine_sums = is_after_step ? fine_sums_->send(fine_side_.sums) : Arrays{};
  for (std::size_t batch = 0; batch < coarse_state.size(); ++batch) {
    const bool refluxes = is_after_step && fine_sums_->reaches(batch);
    if (!refluxes && !averages_->reaches(batch)) continue;
    Accesses accesses;
    accesses.add(coarse_state[batch], Mode::inout);
    if (refluxes) accesses.add(coarse_side_.sums[batch], Mode::inout);
    const auto sums =
        refluxes ? fine_sums_->receive(accesses, batch, fine_sums) : Exchange::Delivery{};
    const auto average = averages_->receive(accesses, batch, averages);
    const auto apply = [average, sums, corrections = corrections_[batch], weight = average_weight_](
                           Sequence& sequence, const Locals& locals) {
      if (sums.exchange) {
        sums.into(sequence, {locals[1]}, locals, 1, true);
        corrections.accumulate(sequence, {locals[0]}, {locals[1]});
      }
      average.into(sequence, {locals[0]}, locals, weight, false);
    };
    const Index cells = averages_->cells_for(batch) + 2 * fine_sums_->cells_for(batch);
    coarse_->batches()[batch].site.submit("reflux and average down", apply, accesses.list(),
                                          cost(cost_of_moving(cells, coarse_->law().components)),
                                          priority(1));
  }
}

}  // namespace hetra::amr
