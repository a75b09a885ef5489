#include "coupling.hpp"

namespace hetra::amr {
namespace {

// Coarse cells of one patch that touch a fine patch along `axis`.
struct Edge {
  const Patch* coarse = nullptr;
  const Patch* fine = nullptr;
  Cells cells;
  Point unwrapped;  // their first, seen from the fine patch
  int axis = 0;
  bool is_above = false;
};

std::vector<Edge> edges_between(const Layout& coarse, const Layout& fine) {
  const Point& ratio = fine.geometry().ratio();
  std::vector<Edge> edges;
  for (const Patch& patch : fine.patches()) {
    for (int side = 0; side < 2 * fine.geometry().dimensions(); ++side) {
      const int axis = side / 2;
      const bool is_above = side % 2 == 1;
      Cells layer = coarsened(patch.cells, ratio);
      layer.lo[axis] = is_above ? layer.hi[axis] : layer.lo[axis] - 1;
      layer.hi[axis] = layer.lo[axis] + 1;
      const Image image = coarse.geometry().images_of(layer)[0];
      if (image.step != ones) continue;
      for (const Cells& gap : fine.index().uncovered(refined(image.source, ratio))) {
        coarse.index().for_each_meeting(
            coarsened(gap, ratio), [&](std::size_t at, const Cells& cells) {
              edges.push_back({&coarse.patches()[at], &patch, cells, image.part_from(cells).lo,
                               axis, is_above});
            });
      }
    }
  }
  return edges;
}

class RegisterPlan {
 public:
  explicit RegisterPlan(const Layout& layout)
      : layout_(layout), faces_(layout.batches().size()), cells_(faces_.size()) {}

  void add(const Edge& edge, const Patch& patch, const Point& face, const Point& span, int sign) {
    const Point size = edge.cells.extent();
    const Corner kept{Window::dense(cells_[patch.batch], {{}, size})};
    cells_[patch.batch] += size.size();
    faces_[patch.batch].push_back({size, kept, {patch.padded, face}, span, edge.axis, sign});
    links_.push_back(
        {patch.batch, edge.coarse->batch, {size, {edge.coarse->stored, edge.cells.lo}, kept}});
  }

  Coupling::Register make_register() const {
    Coupling::Register made{
        .sums = layout_.make_arrays([&](std::size_t batch) { return cells_[batch]; })};
    for (std::size_t batch = 0; batch < faces_.size(); ++batch) {
      made.faces.emplace_back(layout_.batches()[batch].site, faces_[batch]);
    }
    return made;
  }
  SharedExchange exchange_to(const Layout& coarse) const {
    return std::make_shared<Exchange>(layout_, coarse, links_);
  }

 private:
  const Layout& layout_;
  std::vector<std::vector<Move>> faces_;
  std::vector<Index> cells_;
  std::vector<Exchange::Link> links_;
};

}  // namespace

Coupling::Coupling(SharedLayout coarse, const Layout& fine, bool refluxes)
    : coarse_(std::move(coarse)),
      average_weight_(1 / static_cast<double>(fine.geometry().ratio().size())) {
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
  for (const Edge& edge : refluxes ? edges_between(*coarse_, fine) : std::vector<Edge>{}) {
    Point across;
    across[edge.axis] = edge.is_above ? 0 : 1;
    Point span = ratio;
    span[edge.axis] = 1;
    const int inward = edge.is_above ? 1 : -1;
    coarse_plan.add(edge, *edge.coarse, edge.cells.lo + across, ones, -inward);
    fine_plan.add(edge, *edge.fine, (edge.unwrapped + across) * ratio, span, inward);
  }
  coarse_side_ = coarse_plan.make_register();
  fine_side_ = fine_plan.make_register();
  coarse_sums_ = coarse_plan.exchange_to(*coarse_);
  fine_sums_ = fine_plan.exchange_to(*coarse_);
}

void Coupling::correct(const Arrays& coarse_state, const Arrays& fine_state,
                       bool is_after_step) const {
  const Arrays averages = averages_->send(fine_state);
  const Arrays fine_sums = is_after_step ? fine_sums_->send(fine_side_.sums) : Arrays{};
  for (std::size_t batch = 0; batch < coarse_state.size(); ++batch) {
    const bool refluxes = is_after_step && fine_sums_->reaches(batch);
    if (!refluxes && !averages_->reaches(batch)) continue;
    Job job(coarse_->batches()[batch].site);
    job.use(coarse_state[batch], Mode::inout);
    const auto average = averages_->receive(job, batch, averages);
    std::array<Exchange::Delivery, 2> sums;
    if (refluxes) {
      sums = {coarse_sums_->receive(job, batch, coarse_side_.sums),
              fine_sums_->receive(job, batch, fine_sums)};
    }
    const Index cells = averages_->cells_for(batch) + 2 * fine_sums_->cells_for(batch);
    std::move(job).submit("reflux and average down", cost_of_moving(cells, coarse_->components()),
                          1, [average, sums, weight = average_weight_](Job::Fields fields) {
                            for (const auto& sum : sums) sum.into(fields[0], fields, 1, true);
                            average.into(fields[0], fields, weight, false);
                          });
  }
}

}  // namespace hetra::amr
