#include "amr/run.hpp"

#include <fmt/core.h>

#include <future>

#include "amr/vortex.hpp"

namespace hetra::amr {
namespace {

// Writes on a thread of its own, so that no worker waits for the disk. One snapshot is being taken
// and one written at most, so a disk that cannot keep up holds the run back and not the memory.
class FileWriter {
 public:
  explicit FileWriter(const Case& given) : given_(given) {}

  // After each step has been submitted, by when the last one's snapshot is ready.
  void offer(const Simulation& simulation, bool is_first, bool is_last) {
    start_writing();
    const Index step = simulation.progress().steps;
    const auto name_for = [&](const Case::Output& output, bool is_wanted) {
      const bool is_due =
          output.interval > 0 && is_wanted && (is_first || is_last || step % output.interval == 0);
      return is_due ? fmt::format("{}{:05}", output.prefix, step) : "";
    };
    Order order{name_for(given_.plots, true), name_for(given_.checkpoints, !is_first)};
    if (order.plot.empty() && order.checkpoint.empty()) return;
    order.snapshot = simulation.snapshot();
    taken_ = std::move(order);
  }

  void finish() {
    start_writing();
    if (writing_.valid()) writing_.get();
  }

 private:
  struct Order {
    std::filesystem::path plot;
    std::filesystem::path checkpoint;
    Future<Snapshot> snapshot;
  };

  void start_writing() {
    const bool has_ended =
        writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (has_ended || (taken_ && writing_.valid())) writing_.get();
    if (!taken_) return;
    writing_ = std::async(std::launch::async, [plot = taken_->plot, checkpoint = taken_->checkpoint,
                                               snapshot = taken_->snapshot.get()] {
      if (!checkpoint.empty()) write_checkpoint(checkpoint, snapshot);
      if (!plot.empty()) write_plotfile(plot, snapshot);
    });
    taken_.reset();
  }

  const Case& given_;
  std::optional<Order> taken_;
  std::future<void> writing_;
};

}  // namespace

Outcome run_case(Runtime& runtime, const Case& given,
                 const std::function<void(const Simulation&)>& after_step) {
  Outcome outcome;
  const double start = runtime.seconds();
  const auto physics = single_vortex(given.settings.domain.dimensions, given.phierr);
  Simulation simulation = given.restart.empty() ? Simulation(runtime, given.settings, physics)
                                                : Simulation(runtime, given.settings, physics,
                                                             read_checkpoint(given.restart));
  runtime.wait();
  outcome.setup_seconds = runtime.seconds() - start;

  const Progress& progress = simulation.progress();
  const auto has_ended = [&] {
    return progress.steps >= given.max_step || progress.time >= given.stop_time;
  };
  FileWriter files(given);
  outcome.steps = measure::sample_of(runtime, [&] {
    files.offer(simulation, true, has_ended());
    while (!has_ended()) {
      try {
        simulation.step(given.stop_time);
      } catch (...) {
        files.finish();  // the last checkpoint is now worth most
        throw;
      }
      files.offer(simulation, false, has_ended());
      if (after_step) after_step(simulation);
    }
  });
  files.finish();
  for (std::size_t device = 0; const Index updates : simulation.updates_by_device()) {
    outcome.steps.parts[device++].work = static_cast<double>(updates);
  }
  outcome.last = simulation.snapshot().get();
  return outcome;
}

}  // namespace hetra::amr
