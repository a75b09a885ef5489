#include "runs/amr.hpp"

#include <fmt/core.h>

#include <future>
#include <utility>

#include "amr/problems/vortex.hpp"

namespace hetra::amr {
namespace {

// Writes on a thread of its own, so that no worker waits for the disk. One snapshot is being taken
// and one written at most, so a disk that cannot keep up holds the run back and not the memory.
class FileWriter {
 public:
  FileWriter(const Case& given, int rank) : given_(given), rank_(rank) {}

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
    order.is_restored = is_first && !given_.restart.empty();
    order.snapshot = simulation.snapshot(Gather::on_first);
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
    bool is_restored = false;  // so the run that wrote the checkpoint may have plotted it
  };

  void start_writing() {
    const bool has_ended =
        writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (has_ended || (taken_ && writing_.valid())) writing_.get();
    if (!taken_) return;
    Order order = *std::exchange(taken_, std::nullopt);
    Snapshot taken = order.snapshot.get();
    if (rank_ > 0 || (order.is_restored && std::filesystem::exists(order.plot))) return;
    writing_ = std::async(std::launch::async, [plot = order.plot, checkpoint = order.checkpoint,
                                               snapshot = std::move(taken)] {
      if (!checkpoint.empty()) write_checkpoint(checkpoint, snapshot);
      if (!plot.empty()) write_plotfile(plot, snapshot);
    });
  }

  const Case& given_;
  int rank_;
  std::optional<Order> taken_;
  std::future<void> writing_;
};

}  // namespace

Outcome run_case(Runtime& runtime, const Case& given,
                 const std::function<void(const Simulation&)>& after_step) {
  Outcome outcome;
  const double start = runtime.seconds();
  const auto physics = single_vortex(given.settings.domain.dimensions, given.phierr);
  const auto checkpoint = [&] {
    Snapshot read;
    runtime.together([&] { read = read_checkpoint(given.restart); });
    return read;
  };
  Simulation simulation = given.restart.empty()
                              ? Simulation(runtime, given.settings, physics)
                              : Simulation(runtime, given.settings, physics, checkpoint());
  runtime.wait();
  outcome.setup_seconds = runtime.seconds() - start;

  const Progress& progress = simulation.progress();
  const auto has_ended = [&] {
    return progress.steps >= given.max_step || progress.time >= given.stop_time;
  };
  FileWriter files(given, runtime.rank());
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
  auto part = outcome.steps.parts.begin();
  for (const std::vector<Index>& of_rank : runtime.all_gather(simulation.updates_by_device())) {
    for (const Index updates : of_rank) (part++)->work = static_cast<double>(updates);
  }
  outcome.last =
      simulation.snapshot(given.gathers_result ? Gather::on_first : Gather::on_owner).get();
  return outcome;
}

}  // namespace hetra::amr
