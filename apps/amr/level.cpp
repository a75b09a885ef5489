#include "level.hpp"

#include <fmt/core.h>

#include "patches.hpp"

namespace hetra::amr {
namespace {

// Shu and Osher's form: a stage takes an Euler step from the last one's result, and goes `part` of
// the way there from the state before the step.
struct StageRule {
  double at;  // the time of its fluxes, as a part of the step
  double part;
  double weight;  // of its fluxes in the whole step
};

std::span<const StageRule> rules_of(int stages) {
  static constexpr StageRule first[]{{0, 1, 1}};
  static constexpr StageRule second[]{{0, 1, 0.5}, {1, 0.5, 0.5}};
  static constexpr StageRule third[]{{0, 1, 1.0 / 6}, {1, 0.25, 1.0 / 6}, {0.5, 2.0 / 3, 2.0 / 3}};
  if (stages == 1) return first;
  return stages == 2 ? std::span<const StageRule>(second) : third;
}

std::array<double, 3> over_spacing(double value, const Geometry& geometry) {
  return {value / geometry.spacing(0), value / geometry.spacing(1),
          geometry.dimensions() == 3 ? value / geometry.spacing(2) : 0};
}

// One batch's part of a register, for the body of its sequence.
struct Tally {
  std::shared_ptr<const Coupling> owner;
  const MoveList* faces = nullptr;
  std::size_t local = 0;
  std::array<double, 3> weights{};
  bool adds = false;

  Tally in(Accesses& accesses, const Register& side, std::size_t batch) const {
    if (side.sums[batch].size() == 0) return {};
    return {owner, &side.faces[batch],
            accesses.add(side.sums[batch], adds ? Mode::inout : Mode::overwrite), weights, adds};
  }
  void count(Sequence& sequence, const Locals& locals, const Field& flux) const {
    if (faces != nullptr) faces->run(sequence, {locals[local]}, flux, weights, adds);
  }
};

// Returns the fluxes, and adds the sources to `state`.
Field evaluate(Patches::Inside& inside, double dt, const Field& state) {
  const Law& law = inside.law;
  const UpdateList& updates = inside.batch->updates;
  Patches patches(inside);
  // Most physics has no sources, and so should not pay for clearing or adding them.
  const Field source = patches.field(law.components);
  inside.before_next_stencil = [&] { updates.clear(inside.sequence, source); };
  law.physics->sources(patches, state, source);
  const bool has_sources = !std::exchange(inside.before_next_stencil, nullptr);

  Field flux = patches.field(law.dimensions * law.components);
  law.physics->fluxes(patches, dt, state, flux);
  if (has_sources) updates.add(inside.sequence, state, dt, source);
  return flux;
}

}  // namespace

struct Level::Stage {
  StageRule rule;
  bool is_first;
  double time;  // of the step's start
  double dt;
  const Arrays& from;
  const Arrays& to;
};

Cost cost_of_batch(const Batch& batch, const Law& law, const StencilTally& stencils) {
  double flops = 0;
  for (const Patch& patch : batch.patches)
    flops += stencils.flops_on(patch.cells.extent(), law.dimensions);
  return {flops, static_cast<double>((batch.cells + batch.padded_cells) * law.components) *
                     sizeof(double)};
}

Level::Level(SharedLayout layout)
    : layout_(std::move(layout)),
      state_(layout_->make_stored(layout_->law().components)),
      previous_(layout_->make_stored(layout_->law().components)),
      between_(layout_->law().stages > 1 ? layout_->make_stored(layout_->law().components)
                                         : Arrays{}) {}

void Level::initialise() {
  for (std::size_t index = 0; const Batch& batch : layout_->batches()) {
    const auto write = [layout = layout_, &batch](Sequence& sequence, const Local<double, 2>& to) {
      Patches::Inside inside{layout->law(), layout->geometry(), sequence, 0, &batch};
      inside.state_is_given = false;
      Patches patches(inside);
      const Field state = patches.field(layout->law().components);
      layout->law().physics->initialise(patches, state);
      batch.unpadding().insert(sequence, {to}, 0, state);
    };
    batch.site.submit("initialise", write, overwrite(state_[index++]),
                      cost(cost_of_batch(batch, layout_->law(), {})));
  }
}

void Level::take_over(const Level* old, const Level* coarse, double time) {
  const auto layout_of = [](const Level* level) {
    return level != nullptr ? level->layout_.get() : nullptr;
  };
  const auto state_of = [](const Level* level) {
    return level != nullptr ? level->state_ : Arrays{};
  };
  const auto fill =
      std::make_shared<Fill>(layout_, Fill::Target::stored, layout_of(old), layout_of(coarse));
  const Fill::Sources sent{.own = fill->send_own(state_of(old)),
                           .coarse_after = fill->send_coarse(state_of(coarse)),
                           .time = time};
  for (std::size_t index = 0; index < state_.size(); ++index) {
    const Batch& batch = layout_->batches()[index];
    Accesses accesses;
    accesses.add(state_[index], Mode::overwrite);
    const auto write = [delivery = fill->receive(accesses, index, sent)](Sequence& sequence,
                                                                         const Locals& locals) {
      delivery.into(sequence, {locals[0]}, locals);
    };
    batch.site.submit("fill new grids", write, accesses.list(),
                      cost(cost_of_moving(2 * batch.cells, layout_->law().components)));
  }
}

const Fill& Level::ghosts_under(const Level* coarse) {
  if (!ghosts_) {
    ghosts_ = std::make_shared<Fill>(layout_, Fill::Target::padded, layout_.get(),
                                     coarse != nullptr ? coarse->layout_.get() : nullptr);
  }
  return *ghosts_;
}

Fill::Sources Level::send_state(double time, const Level* coarse) {
  if (!sent_own_) sent_own_ = ghosts_under(coarse).send_own(state_);
  return with_coarse(*sent_own_, time, 0, coarse);
}

Fill::Sources Level::with_coarse(Arrays sent_own, double time, double part_of_step,
                                 const Level* coarse) {
  Fill::Sources sent{.own = std::move(sent_own), .time = time};
  if (coarse == nullptr) return sent;
  sent.fraction = 1 - (substeps_left_ - part_of_step) / substeps_;
  if (sent.fraction < 1)
    sent.coarse_before = send_coarse(coarse->previous_, coarse->previous_version_);
  if (sent.fraction > 0) sent.coarse_after = send_coarse(coarse->state_, coarse->version_);
  return sent;
}

// All substeps and stages use the same messages.
const Arrays& Level::send_coarse(const Arrays& values, std::uint64_t version) {
  if (const auto found = sent_coarse_.find(version); found != sent_coarse_.end())
    return found->second;
  if (sent_coarse_.size() == 2) sent_coarse_.erase(sent_coarse_.begin());
  return sent_coarse_[version] = ghosts_->send_coarse(values);
}

const std::shared_ptr<const Coupling>& Level::coupling_to(const Level& coarse) {
  if (!coupling_) coupling_ = std::make_shared<Coupling>(coarse.layout_, layout_);
  return coupling_;
}

void Level::advance(double time, double dt, const Level* coarse, Level* fine) {
  std::swap(state_, previous_);
  previous_version_ = version_++;
  const Arrays* from = &previous_;
  for (std::size_t left = rules_of(layout_->law().stages).size();
       const StageRule& rule : rules_of(layout_->law().stages)) {
    const Arrays* const to = --left % 2 == 0 ? &state_ : &between_;
    submit_stage({rule, from == &previous_, time, dt, *from, *to}, coarse, fine);
    from = to;
  }
  if (coarse != nullptr) --substeps_left_;
}

void Level::submit_stage(const Stage& stage, const Level* coarse, Level* fine) {
  const Geometry& geometry = layout_->geometry();
  const double dt = stage.dt;
  const double time = stage.time + stage.rule.at * dt;
  std::optional<Arrays> own = std::exchange(sent_own_, std::nullopt);
  const Fill::Sources sent =
      with_coarse(own ? std::move(*own) : ghosts_under(coarse).send_own(stage.from), time,
                  stage.rule.at, coarse);
  Tally above;
  if (coarse != nullptr) {
    const auto faces = static_cast<double>(geometry.ratio()[1] * geometry.ratio()[2]);
    above = {.owner = coupling_to(*coarse),
             .weights = over_spacing(stage.rule.weight * dt / faces, coarse->layout_->geometry()),
             .adds = !stage.is_first || substeps_left_ < substeps_};
  }
  Tally below;
  if (fine != nullptr) {
    below = {.owner = fine->coupling_to(*this),
             .weights = over_spacing(stage.rule.weight * dt, geometry),
             .adds = !stage.is_first};
  }

  const std::string name = fmt::format("advance level {} grids", geometry.level());
  for (std::size_t index = 0; index < state_.size(); ++index) {
    const Batch& batch = layout_->batches()[index];
    Accesses accesses;
    accesses.add(stage.to[index], Mode::overwrite);
    accesses.add(previous_[index], Mode::in);
    const Fill::Delivery ghosts = receive(accesses, index, sent);
    const std::array tallies{
        above.owner ? above.in(accesses, above.owner->fine_side(), index) : Tally{},
        below.owner ? below.in(accesses, below.owner->coarse_side(), index) : Tally{}};
    const auto step = [layout = layout_, &batch, ghosts, tallies, time, dt, part = stage.rule.part](
                          Sequence& sequence, const Locals& locals) {
      Patches::Inside inside{layout->law(), layout->geometry(), sequence, time, &batch};
      const Field state = Patches(inside).field(layout->law().components);
      ghosts.into(sequence, state, locals);
      const Field flux = evaluate(inside, dt, state);
      batch.updates.run(sequence, {locals[0]}, {locals[1]}, part, state, flux,
                        over_spacing(dt, layout->geometry()));
      for (const Tally& tally : tallies) tally.count(sequence, locals, flux);
    };
    batch.site.submit(name, step, accesses.list(), share(batch.cells),
                      cost(cost_of_batch(batch, layout_->law(), layout_->law().step)));
  }
}

void Level::correct(Level& coarse, const std::optional<EndOfStep>& end) {
  coupling_to(coarse)->correct(coarse.state_, state_, end);
  for (Level* changed : {&coarse, this}) {
    ++changed->version_;
    changed->sent_own_.reset();
  }
}

}  // namespace hetra::amr
