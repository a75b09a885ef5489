#include "reflux_guard.hpp"

#include "patches.hpp"

namespace hetra::amr {
namespace {

// The coarse cells on the other side of the faces, which the fine patch covers.
Cells covered_by(const Edge& edge) {
  Point first = edge.unwrapped;
  first[edge.axis] += edge.is_above ? -1 : 1;
  return {first, first + edge.cells.extent()};
}

// In a corner, a cell has several faces at the edge of the level. This cuts the parts of one edge
// until `faces` is the same throughout each. `cells` are that edge's among `all`.
void count_faces(std::vector<Mixing>& parts, const BoxIndex& all, const Cells& cells,
                 int Mixing::* faces) {
  all.for_each_meeting(cells, [&](std::size_t /*edge*/, const Cells& shared) {
    const Cells hole = shifted(shared, Point{} - cells.lo);
    for (std::size_t at = 0, count = parts.size(); at < count; ++at) {
      const Cells inside = common(parts[at].faces, hole);
      if (inside.empty()) continue;
      std::vector outside{parts[at].faces};
      subtract(outside, hole);
      for (const Cells& rest : outside) parts.emplace_back(parts[at]).faces = rest;
      parts[at].faces = inside;
      ++(parts[at].*faces);
    }
  });
}

BoxIndex index_of(std::span<const RefluxGuard::Faces> all, const auto& cells_of) {
  std::vector<Cells> boxes(all.size());
  std::ranges::transform(all, boxes.begin(), cells_of, &RefluxGuard::Faces::edge);
  return BoxIndex(std::move(boxes));
}

}  // namespace

RefluxGuard::RefluxGuard(const Layout& coarse, SharedLayout fine, std::span<const Faces> all)
    : coarse_geometry_(coarse.geometry()), fine_(std::move(fine)) {
  const Point& ratio = fine_->geometry().ratio();
  const BoxIndex outer = index_of(all, &Edge::cells);
  const BoxIndex inner = index_of(all, covered_by);
  std::vector<Exchange::Link> cell_links;
  std::vector<Exchange::Link> sum_links;
  std::vector<std::vector<const Faces*>> by_batch(fine_->batches().size());
  for (const Faces& faces : all) {
    const auto& [edge, coarse_sums, fine_sums] = faces;
    const auto link = [&](const Corner& from) {
      return Exchange::Link{
          edge.coarse->batch, edge.fine->batch, {edge.cells.extent(), {faces.fine_sums}, from}};
    };
    cell_links.push_back(link({edge.coarse->stored, edge.cells.lo}));
    sum_links.push_back(link({coarse_sums}));
    by_batch[edge.fine->batch].push_back(&faces);
  }
  coarse_cells_ = std::make_shared<Exchange>(coarse, *fine_, cell_links);
  coarse_sums_ = std::make_shared<Exchange>(coarse, *fine_, sum_links);

  parts_.reserve(by_batch.size());
  for (const auto& own : by_batch) {
    const Site& site = fine_->batches()[parts_.size()].site;
    Part& part = parts_.emplace_back(Part{{}, {site}});
    if (!site.runs_bodies()) continue;
    std::vector<Mixing> mixings;
    for (const Faces* faces : own) {
      const Edge& edge = faces->edge;
      const Cells covered = covered_by(edge);
      Point first_fine = covered.lo * ratio;
      if (edge.is_above) first_fine[edge.axis] += ratio[edge.axis] - MixingList::depth;
      std::vector<Mixing> cut{
          {{{}, covered.extent()}, faces->fine_sums, {edge.fine->stored, first_fine}, edge.axis}};
      count_faces(cut, outer, edge.cells, &Mixing::outer_faces);
      count_faces(cut, inner, covered, &Mixing::inner_faces);
      mixings.insert(mixings.end(), cut.begin(), cut.end());
    }
    part.mixings = {mixings, ratio};
    for (int trial = 0; trial < MixingList::trials; ++trial) {
      for (const Faces* faces : own) {
        const Cells& cells = faces->edge.cells;
        part.trial_patches.push_back(
            {.cells = cells, .padded = Window::dense(part.trials.padded_cells, cells)});
        part.trials.padded_cells += cells.size();
      }
    }
    part.trials.patches = part.trial_patches;
  }
}

void RefluxGuard::submit(const Arrays& coarse_state, const Arrays& coarse_sums,
                         const Arrays& fine_state, const Arrays& fine_sums, double time) const {
  const Arrays sent_cells = coarse_cells_->send(coarse_state);
  const Arrays sent_sums = coarse_sums_->send(coarse_sums);
  for (std::size_t batch = 0; batch < parts_.size(); ++batch) {
    if (fine_sums[batch].size() == 0) continue;
    Accesses accesses;
    accesses.add(fine_state[batch], Mode::inout);
    accesses.add(fine_sums[batch], Mode::inout);
    const auto cells = coarse_cells_->receive(accesses, batch, sent_cells);
    const auto sums = coarse_sums_->receive(accesses, batch, sent_sums);
    const auto guard = [self = shared_from_this(), &part = parts_[batch], cells, sums, time](
                           Sequence& sequence, const Locals& locals) {
      const auto like_sums = [&] { return Field{sequence.temporary<double>(locals[1].extent())}; };
      const MixingList::Fields fields{{locals[0]}, {locals[1]}, like_sums(), like_sums()};
      cells.into(sequence, fields.coarse_cells, locals, 1, false);
      sums.into(sequence, fields.coarse_sums, locals, 1, false);
      self->mix(sequence, part, time, fields);
    };
    const Index faces = fine_sums[batch].extent(1);
    fine_->batches()[batch].site.submit(
        "guard refluxing", guard, accesses.list(), priority(1),
        cost(cost_of_moving(
            faces * (2 * fine_->geometry().ratio().size() + Index{3} * MixingList::trials),
            fine_->law().components)));
  }
}

void RefluxGuard::mix(Sequence& sequence, const Part& part, double time,
                      const MixingList::Fields& fields) const {
  const Law& law = fine_->law();
  Patches::Inside inside{law, coarse_geometry_, sequence, time, &part.trials};
  inside.has_ghost_cells = false;
  Patches patches(inside);
  const Field trials = patches.field(law.components);
  const Field verdicts = patches.field();
  const Field fine_before = part.mixings.propose(sequence, fields, trials);
  law.physics->admit(patches, trials, verdicts);
  part.mixings.apply(sequence, fields, trials, verdicts, fine_before);
}

}  // namespace hetra::amr
