#include "level.hpp"

#include <fmt/core.h>

#include "patches.hpp"

namespace hetra::amr {
namespace {

std::array<double, 3> over_spacing(double value, const Geometry& geometry) {
  return {value / geometry.spacing(0), value / geometry.spacing(1),
          geometry.dimensions() == 3 ? value / geometry.spacing(2) : 0};
}

// One batch's part of a register, for the body of its job.
struct Tally {
  std::shared_ptr<const Coupling> owner;
  const MoveList* faces = nullptr;
  std::size_t field = 0;
  std::array<double, 3> weights{};
  bool adds = false;

  Tally in(Job& job, const Coupling::Register& side, std::size_t batch) const {
    if (side.sums[batch].size() == 0) return {};
    return {owner, &side.faces[batch],
            job.use(side.sums[batch], adds ? Mode::inout : Mode::overwrite), weights, adds};
  }
  void count(const Site& site, Job::Fields fields, const Field& flux) const {
    if (faces != nullptr) faces->run(site, fields[field], flux, weights, adds);
  }
};

// Only the state goes to memory and back: the other fields stay in the cache.
Cost cost_of_batch(const Batch& batch, int components, double flops_for_each_cell) {
  return {flops_for_each_cell * static_cast<double>(batch.cells),
          static_cast<double>((batch.cells + batch.padded_cells) * components) * sizeof(double)};
}

}  // namespace

Level::Level(Law law, SharedLayout layout)
    : law_(std::move(law)),
      layout_(std::move(layout)),
      state_(layout_->make_state()),
      previous_(layout_->make_state()) {}

void Level::initialise() {
  for (std::size_t index = 0; index < state_.size(); ++index) {
    const Batch& batch = layout_->batches()[index];
    Job job(batch.site);
    job.use(state_[index], Mode::overwrite);
    std::move(job).submit(
        "initialise", cost_of_batch(batch, layout_->components(), 0), 0,
        [physics = law_.physics, layout = layout_, &batch](Job::Fields fields) {
          Patches::Inside inside(*layout, batch, 0);
          Patches patches(inside);
          const Field state = patches.field(layout->components());
          physics->initialise(patches, state);
          std::vector<Move> moves;
          for (const Patch& patch : layout->patches_of(batch)) {
            moves.push_back({patch.cells.extent(),
                             {patch.stored, patch.cells.lo},
                             {patch.padded, patch.cells.lo}});
          }
          MoveList(batch.site, moves).run(batch.site, fields[0], state, {1, 0, 0}, false);
        });
  }
}

void Level::take_over(const Level* old, const Level& coarse) {
  const auto fill =
      std::make_shared<Fill>(*layout_, Fill::Target::stored,
                             old != nullptr ? old->layout_.get() : nullptr, coarse.layout_.get());
  const Fill::Sources sent =
      fill->send({.own = old != nullptr ? old->state_ : Arrays{}, .coarse_after = coarse.state_});
  for (std::size_t index = 0; index < state_.size(); ++index) {
    const Batch& batch = layout_->batches()[index];
    Job job(batch.site);
    job.use(state_[index], Mode::overwrite);
    const Fill::Delivery delivery = fill->receive(job, index, sent);
    std::move(job).submit("fill new grids", cost_of_moving(2 * batch.cells, layout_->components()),
                          0, [delivery, layout = layout_, &batch](Job::Fields fields) {
                            Workspace workspace(batch.site, batch.temporaries);
                            delivery.into(fields[0], fields, workspace);
                          });
  }
}

Fill::Sources Level::send_ghosts(const Level* coarse) {
  if (!ghosts_) {
    ghosts_ = std::make_shared<Fill>(*layout_, Fill::Target::padded, layout_.get(),
                                     coarse != nullptr ? coarse->layout_.get() : nullptr);
  }
  if (coarse == nullptr) return ghosts_->send({.own = state_});
  return ghosts_->send({state_, coarse->previous_, coarse->state_,
                        1 - static_cast<double>(substeps_left_) / substeps_});
}

const std::shared_ptr<const Coupling>& Level::coupling_to(const Level& coarse) {
  if (!coupling_) coupling_ = std::make_shared<Coupling>(coarse.layout_, *layout_, law_.refluxes);
  return coupling_;
}

void Level::advance(double time, double dt, const Level* coarse, Level* fine) {
  const Geometry& geometry = layout_->geometry();
  const Fill::Sources sent = send_ghosts(coarse);
  Tally above;
  if (coarse != nullptr) {
    const auto faces = static_cast<double>(geometry.ratio()[1] * geometry.ratio()[2]);
    above = {.owner = coupling_to(*coarse),
             .weights = over_spacing(dt / faces, coarse->layout_->geometry()),
             .adds = substeps_left_-- < substeps_};
  }
  Tally below;
  if (fine != nullptr)
    below = {.owner = fine->coupling_to(*this), .weights = over_spacing(dt, geometry)};

  std::swap(state_, previous_);
  const std::string name = fmt::format("advance level {} grids", geometry.level());
  for (std::size_t index = 0; index < state_.size(); ++index) {
    const Batch& batch = layout_->batches()[index];
    Job job(batch.site);
    job.use(state_[index], Mode::overwrite);
    const Fill::Delivery ghosts = ghosts_->receive(job, index, sent);
    const std::array tallies{
        above.owner ? above.in(job, above.owner->fine_side(), index) : Tally{},
        below.owner ? below.in(job, below.owner->coarse_side(), index) : Tally{}};
    const auto step = [physics = law_.physics, layout = layout_, &batch, ghosts, tallies, time,
                       dt](Job::Fields fields) {
      Patches::Inside inside(*layout, batch, time);
      Patches patches(inside);
      const Field state = patches.field(layout->components());
      const Field flux = patches.field(layout->geometry().dimensions() * layout->components());
      ghosts.into(state, fields, inside.workspace);
      physics->fluxes(patches, dt, state, flux);
      batch.updates.run(batch.site, fields[0], state, flux, over_spacing(dt, layout->geometry()));
      for (const Tally& tally : tallies) tally.count(batch.site, fields, flux);
    };
    std::move(job).submit(name, cost_of_batch(batch, layout_->components(), law_.step_flops), 0,
                          step);
  }
}

void Level::correct(Level& coarse, bool is_after_step) {
  coupling_to(coarse)->correct(coarse.state_, state_, is_after_step);
}

std::function<Level::Answer()> Level::ask(Question question, double time, const Level* coarse,
                                          const Point& block, const Point& margin) {
  const bool is_tags = question == Question::tags;
  const bool reads_state = is_tags || law_.physics->rates_read_state();
  const Fill::Sources sent = reads_state ? send_ghosts(coarse) : Fill::Sources{};
  Runtime& runtime = *layout_->batches()[0].site.runtime;
  std::vector<std::vector<Maxima>> all_parts;
  std::vector<Box<2>> places;
  Ownership<2> owners;
  Index end = 0;
  for (const Batch& batch : layout_->batches()) {
    std::vector<Maxima>& parts = all_parts.emplace_back();
    Index count = 0;
    for (const Patch& patch : layout_->patches_of(batch)) {
      parts.push_back(
          {coarsened(grown(patch.cells, margin), block), count, patch.cells, patch.padded});
      count += parts.back().blocks.size();
    }
    places.push_back({{0, end}, {1, end + count}});
    if (owners.empty() || owners.back().rank != batch.site.rank) {
      owners.push_back({places.back(), batch.site.rank});
    }
    owners.back().box.hi[1] = end += count;
  }
  const Array results = runtime.buffer<double>(Extent{1, end});
  if (owners.front().rank >= 0) runtime.distribute(results, owners);
  for (std::size_t index = 0; index < state_.size(); ++index) {
    const Batch& batch = layout_->batches()[index];
    Job job(batch.site);
    job.use(results.slice(places[index]), Mode::overwrite);
    const auto ghosts = reads_state ? ghosts_->receive(job, index, sent) : Fill::Delivery{};
    const auto survey =
        [physics = law_.physics, layout = layout_, &batch, ghosts, time, is_tags,
         maxima = MaximaList(batch.site, all_parts[index], block, margin)](Job::Fields fields) {
          Patches::Inside inside(*layout, batch, time);
          Patches patches(inside);
          const Field state = patches.field(layout->components());
          if (ghosts.fill) ghosts.into(state, fields, inside.workspace);
          const Field values = patches.field();
          is_tags ? physics->tag(patches, state, values) : physics->rates(patches, state, values);
          maxima.run(batch.site, fields[0], values);
        };
    // The submitting thread waits for it.
    std::move(job).submit(
        is_tags ? "tag" : "find rates",
        cost_of_batch(batch, reads_state ? layout_->components() : 0, law_.rate_flops), 1, survey);
  }
  return [&runtime, results, all_parts = std::move(all_parts), is_tags] {
    const auto view = runtime.host_view(in(results));
    const double* value = view.data();
    Answer answer;
    for (const std::vector<Maxima>& parts : all_parts) {
      for (const Maxima& part : parts) {
        for_each_point(part.blocks, [&](const Point& at) {
          if (is_tags && *value > 0) answer.blocks.push_back(at);
          answer.largest = std::max(answer.largest, *value++);
        });
      }
    }
    return answer;
  };
}

}  // namespace hetra::amr
