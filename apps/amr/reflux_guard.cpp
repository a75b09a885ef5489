#include "reflux_guard.hpp"

#include <fmt/core.h>

#include "patches.hpp"

namespace hetra::amr {
namespace {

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

BoxIndex index_of(std::span<const Edge> edges, const auto& cells_of) {
  std::vector<Cells> boxes(edges.size());
  std::ranges::transform(edges, boxes.begin(), cells_of);
  return BoxIndex(std::move(boxes));
}

// Where the coarse state has the cell of each face.
std::vector<Patch> cells_of_faces(const Edges& edges) {
  std::vector<Patch> places;
  for (const auto& [edge, patch] : edges.of_coarse()) {
    const Point shift = edges.shift_of(edge.side);
    places.push_back(
        {shifted(edge.cells, shift), patch->batch, patch->stored.looking_ahead(Point{} - shift)});
  }
  return places;
}

Exchange to_fine_side(const Layout& coarse, std::span<const Patch> places, const Layout& fine,
                      const Register& fine_side, const Edges& edges) {
  return {{coarse, places, index_of(places)}, fine, fine_side.demands(), edges.routes()};
}

}  // namespace

RefluxGuard::RefluxGuard(const Layout& coarse, SharedLayout fine, const Edges& edges,
                         const Register& coarse_side, const Register& fine_side)
    : coarse_geometry_(coarse.geometry()),
      fine_(std::move(fine)),
      coarse_cells_(to_fine_side(coarse, cells_of_faces(edges), *fine_, fine_side, edges)),
      coarse_sums_(to_fine_side(coarse, coarse_side.places, *fine_, fine_side, edges)) {
  const Point& ratio = fine_->geometry().ratio();
  std::vector<Edge> all = edges.foreign_nearby();
  std::vector<std::vector<std::size_t>> by_batch(fine_->batches().size());
  for (std::size_t at = 0; const auto& [edge, patch] : edges.of_fine()) {
    all.push_back(edge);
    by_batch[patch->batch].push_back(at++);
  }
  const BoxIndex outer = index_of(all, &Edge::cells);
  const BoxIndex inner = index_of(all, &Edge::covered);

  parts_.reserve(by_batch.size());
  for (const auto& own : by_batch) {
    Part& part = parts_.emplace_back(Part{{}, {fine_->batches()[parts_.size()].site}});
    if (own.empty()) continue;
    part.failures = fine_->runtime().private_buffer<double>(Extent{1, 1});
    std::vector<Mixing> mixings;
    for (const std::size_t at : own) {
      const auto& [edge, patch] = edges.of_fine()[at];
      const Patch& place = fine_side.places[at];
      const Cells covered = edge.covered();
      Point first_fine = covered.lo * ratio;
      if (edge.is_above()) first_fine[edge.axis()] += ratio[edge.axis()] - MixingList::depth;
      std::vector<Mixing> cut{{{{}, covered.extent()},
                               place.stored.looking_ahead(place.cells.lo),
                               {patch->stored, first_fine},
                               edge.axis()}};
      count_faces(cut, outer, edge.cells, &Mixing::outer_faces);
      count_faces(cut, inner, covered, &Mixing::inner_faces);
      mixings.insert(mixings.end(), cut.begin(), cut.end());
    }
    part.mixings = {mixings, ratio};
    for (int trial = 0; trial < MixingList::trials; ++trial) {
      for (const std::size_t at : own) {
        const Cells& cells = edges.of_fine()[at].edge.cells;
        part.trial_patches.push_back(
            {.cells = cells, .padded = Window::dense(part.trials.padded_cells, cells)});
        part.trials.padded_cells += cells.size();
      }
    }
    part.trials.patches = part.trial_patches;
  }
}

void RefluxGuard::submit(const Arrays& coarse_state, const Arrays& coarse_sums,
                         const Arrays& fine_state, const Arrays& fine_sums,
                         const EndOfStep& end) const {
  const Arrays sent_cells = coarse_cells_.send(coarse_state);
  const Arrays sent_sums = coarse_sums_.send(coarse_sums);
  for (std::size_t batch = 0; batch < parts_.size(); ++batch) {
    if (fine_sums[batch].size() == 0) continue;
    Accesses accesses;
    accesses.add(fine_state[batch], Mode::inout);
    accesses.add(fine_sums[batch], Mode::inout);
    accesses.add(parts_[batch].failures, Mode::overwrite);
    const auto cells = coarse_cells_.receive(accesses, batch, sent_cells);
    const auto sums = coarse_sums_.receive(accesses, batch, sent_sums);
    const auto guard = [self = shared_from_this(), &part = parts_[batch], cells, sums,
                        time = end.time](Sequence& sequence, const Locals& locals) {
      const auto like_sums = [&] { return Field{sequence.temporary<double>(locals[1].extent())}; };
      const MixingList::Fields fields{
          {locals[0]}, {locals[1]}, like_sums(), like_sums(), {locals[2]}};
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
  require_no_failures(end);
}

void RefluxGuard::require_no_failures(const EndOfStep& end) const {
  std::vector<Access<const double, 2>> counts;
  for (const Part& part : parts_) {
    if (part.failures.size() > 0) counts.push_back(in(part.failures));
  }
  if (counts.empty() || fine_->runtime().config().dry_run) return;
  const auto check = [level = coarse_geometry_.level(), time = end.time](View<char> /*soundness*/,
                                                                         const auto& failures) {
    if (std::ranges::none_of(failures, [](const auto& count) { return count(0, 0) > 0; })) return;
    throw Error(fmt::format(
        "at time {}, refluxing leaves a cell of level {} in a state that the physics does not "
        "admit, even if it is mixed with the finer cells: raise amr.n_error_buf, or lower "
        "amr.regrid_int or adv.cfl",
        time, level));
  };
  fine_->runtime().submit("check refluxing", check, inout(end.soundness), counts);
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
