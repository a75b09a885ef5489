#pragma once

#include "coupling.hpp"
#include "fill.hpp"
#include "law.hpp"

namespace hetra::amr {

// The state of one level, and the tasks that work on it. No member waits for any.
class Level {
 public:
  enum class Question : std::uint8_t { rates, tags };
  struct Answer {
    double largest = 0;
    std::vector<Point> blocks;  // with a positive value in or near them; only for tags
  };

  // Its values are undefined until it is initialised, takes over, or has its state written.
  Level(Law law, SharedLayout layout);

  void initialise();
  void take_over(const Level* old, const Level& coarse);
  void forget_coarse_level() {
    ghosts_.reset();
    coupling_.reset();
  }

  const SharedLayout& layout() const { return layout_; }
  const Arrays& state() const { return state_; }

  // `coarse` is null for level 0, and `fine` for the finest. A step is one of `substeps` that
  // together make the coarse level's last one.
  void advance(double time, double dt, const Level* coarse, Level* fine);
  void begin_substeps(int substeps) { substeps_ = substeps_left_ = substeps; }
  void correct(Level& coarse, bool is_after_step);

  // Returns what waits for the answer.
  std::function<Answer()> ask(Question question, double time, const Level* coarse,
                              const Point& block, const Point& margin);

 private:
  Fill::Sources send_ghosts(const Level* coarse);
  const std::shared_ptr<const Coupling>& coupling_to(const Level& coarse);

  Law law_;
  SharedLayout layout_;
  Arrays state_;
  Arrays previous_;  // before the last step
  int substeps_ = 1;
  int substeps_left_ = 0;

  // Each is made when it is first needed, while earlier tasks run.
  std::shared_ptr<const Fill> ghosts_;
  std::shared_ptr<const Coupling> coupling_;
};

}  // namespace hetra::amr
