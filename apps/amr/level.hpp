#pragma once

#include "coupling.hpp"
#include "fill.hpp"

namespace hetra::amr {

// The state of one level, and the sequences that work on it. No member waits for any.
class Level {
 public:
  // Its values are undefined until it is initialised, takes over, or has its state written.
  explicit Level(SharedLayout layout);

  void initialise();
  // From the level that it replaces, and elsewhere from the one above. Either may be null.
  void take_over(const Level* old, const Level* coarse, double time);
  void forget_coarse_level() {
    ghosts_.reset();
    coupling_.reset();
    forget_messages();
  }
  void forget_messages() {
    sent_coarse_.clear();
    sent_own_.reset();
  }

  const SharedLayout& layout() const { return layout_; }
  const Arrays& state() const { return state_; }

  // `coarse` is null for level 0, and `fine` for the finest. A step is one of `substeps` that
  // together make the coarse level's last one.
  void advance(double time, double dt, const Level* coarse, Level* fine);
  void begin_substeps(int substeps) { substeps_ = substeps_left_ = substeps; }
  void correct(Level& coarse, const std::optional<EndOfStep>& end);

  // Submits what gives each batch its present state with ghost cells, through receive().
  Fill::Sources send_state(double time, const Level* coarse);
  Fill::Delivery receive(Accesses& accesses, std::size_t batch, const Fill::Sources& sent) const {
    return ghosts_->receive(accesses, batch, sent);
  }

 private:
  struct Stage;

  const Fill& ghosts_under(const Level* coarse);
  Fill::Sources with_coarse(Arrays sent_own, double time, double part_of_step, const Level* coarse);
  const Arrays& send_coarse(const Arrays& values, std::uint64_t version);
  const std::shared_ptr<const Coupling>& coupling_to(const Level& coarse);
  void submit_stage(const Stage& stage, const Level* coarse, Level* fine);

  SharedLayout layout_;
  Arrays state_;
  Arrays previous_;  // before the last step
  Arrays between_;   // two stages; none if a step has one
  // These count the changes of the state, so that a finer level knows what it has been sent.
  std::uint64_t version_ = 0;
  std::uint64_t previous_version_ = 0;
  std::map<std::uint64_t, Arrays> sent_coarse_;  // by the coarse level's version; the latest two
  // The rates, the tags and the first stage of a step all use the same messages.
  std::optional<Arrays> sent_own_;  // of the present state
  int substeps_ = 1;
  int substeps_left_ = 0;

  // Each is made when it is first needed, while earlier tasks run.
  std::shared_ptr<const Fill> ghosts_;
  std::shared_ptr<const Coupling> coupling_;
};

// For the CPU, where only the state goes to memory and back: the other fields stay in the cache.
Cost cost_of_batch(const Batch& batch, const Law& law, const StencilTally& stencils);

}  // namespace hetra::amr
