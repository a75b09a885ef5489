// A whole run as an inputs file asks for it: restart, steps, progress, plotfiles and checkpoints.
#pragma once

#include <hetra/amr/inputs.hpp>
#include <hetra/amr/simulation.hpp>

#include <functional>
#include <limits>
#include <optional>
#include <string>

namespace hetra::amr {

// The keys of docs/amr-files.md that every problem has.
struct Case {
  struct Output {
    std::string prefix;
    Index interval = 0;  // in steps; 0: none
  };

  Case() = default;
  // By default there are three dimensions if amr.n_cell has three values. Throws UsageError, which
  // names the key.
  explicit Case(Inputs& inputs, std::optional<int> dimensions = {});

  Settings settings;
  Index max_step = std::numeric_limits<Index>::max();
  double stop_time = std::numeric_limits<double>::infinity();
  std::string restart;
  Output plots{"plt"};
  Output checkpoints{"chk"};
  bool shows_progress = true;
};

// Calls `warn` for each key that nothing has asked for; without it, that goes to the standard
// error. Throws UsageError instead if ignoring the key would change the solution.
void check_unused(const Inputs& inputs, const std::function<void(const std::string&)>& warn = {});

// One thread drives it, outside any task. The runtime must outlive it.
class Run {
 public:
  // Makes the levels of time 0, or reads the checkpoint. Throws UsageError and FileError.
  Run(Runtime& runtime, const Case& given, const std::shared_ptr<const Physics>& physics);

  // Steps to the case's end, and returns when the last file is whole. `after_step` is called once
  // each step has been submitted.
  void finish(const std::function<void(const Simulation&)>& after_step = {});

  const Simulation& simulation() const { return simulation_; }

 private:
  Runtime& runtime_;
  Case case_;
  Simulation simulation_;
};

// Reads a Case, checks the keys that are left, runs it, and returns the last state. So the program
// asks for its own keys first. Throws Error if that state is not finite.
//
//   hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
//   amr::Inputs inputs(argc, argv);
//   amr::run(rt, inputs, std::make_shared<Water>(inputs.get("water.gravity", 9.81)));
Snapshot run(Runtime& runtime, Inputs& inputs, const std::shared_ptr<const Physics>& physics,
             Gather gather = Gather::on_all);

}  // namespace hetra::amr
