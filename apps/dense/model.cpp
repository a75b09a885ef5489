#include "model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "dealing.hpp"
#include "steps.hpp"

namespace hetra::dense {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr double seconds_of_call = 0.3e-6;
// Launches that an accelerator loses in each step, to the panel's check and its copy to the host.
constexpr double latencies_of_step = 6;
// A greedy schedule ends between the longer of work and path, and their sum (Graham, 1966). With
// an accelerator, this share of the shorter is added.
constexpr double unhidden_share = 0.25;
constexpr Index least_outer = 32;
constexpr Index most_columns = 128;
// A column stays with its rank, so only many of them balance the work, and copies stay a small
// part.
constexpr Index columns_for_each_rank = 8;

// What runs one task at a time: a core, or an accelerator.
class Processor {
 public:
  Processor(const Roofline& roof, const Problem& problem, int ranks)
      : is_cpu(roof.device.kind == DeviceKind::cpu),
        count(ranks * (is_cpu ? roof.device.compute_units : 1)),
        room(is_cpu ? never : static_cast<double>(room_on(roof.device, problem))),
        roof_(roof),
        sharers_(count / ranks),
        rate_((problem.is_single_precision ? roof.single_flops : roof.flops) /
              (problem.is_complex ? 4 : 1)),
        element_bytes_(static_cast<double>(element_bytes(problem))) {}

  double seconds(const Batch& batch) const {
    if (3 * batch.items > room) return never;
    if (batch.needs_lapack && roof_.device.kind == DeviceKind::opencl) return never;
    const double computing = sharers_ * batch.flops / rate_;
    const double moving = sharers_ * bytes(batch.elements) / roof_.bytes;
    // A core packs its operands and then multiplies, while a GPU does both at once.
    if (is_cpu) return roof_.task_seconds + computing + moving + batch.calls * seconds_of_call;
    const auto fill = static_cast<double>(roof_.device.items_to_fill);
    return roof_.task_seconds + std::max(computing, moving) * std::max(1.0, fill / batch.items);
  }

  double copy_seconds(double elements) const {
    return is_cpu ? 0 : bytes(elements) / roof_.link_bytes;
  }

  bool is_cpu;
  double count;
  double room;  // elements

 private:
  double bytes(double elements) const { return elements * element_bytes_; }

  const Roofline& roof_;
  double sharers_;  // of the roofline
  double rate_;     // of operations on the problem's elements
  double element_bytes_;
};

// A run in which one kind of lane, `main`, holds the matrix and the critical path.
class Forecast {
 public:
  Forecast(const std::vector<Processor>& processors, const Processor& main)
      : processors_(processors), main_(main) {}

  double seconds(const std::vector<Step>& steps) const {
    std::vector<StepSeconds> shared;
    StepSeconds total;
    double path = 0;
    double streaming = 0;
    for (const Step& step : steps) {
      const double processors = lanes_at_work(step);
      // Nothing runs beside the first panel.
      const double first = shared.empty() ? longest(step.panel) : 0;
      const double stall = main_.is_cpu ? 0 : latencies_of_step * main_.seconds({});
      shared.push_back({first + stall + (alone(step.panel) - first) / processors,
                        alone(step.updates) / processors});
      total.panel += shared.back().panel;
      total.updates += shared.back().updates;
      path += longest(step.panel) + longest(step.updates);
      streaming += main_.copy_seconds(std::max(0.0, step.live_elements - main_.room));
    }
    const double work = end_of_work(steps, shared, total.panel + total.updates);
    path += main_.copy_seconds(steps.front().panel_elements);
    const double unhidden = main_.is_cpu ? 0 : unhidden_share * std::min(work, path);
    return std::max(std::max(work, path) + unhidden, streaming) + last_copies(steps, shared);
  }

 private:
  struct StepSeconds {
    double panel = 0;
    double updates = 0;
  };

  // Columns arrive in order, and after each there remains all the work that needs it or a later
  // one.
  double end_of_work(const std::vector<Step>& steps, const std::vector<StepSeconds>& shared,
                     double later_steps) const {
    const double matrix = steps.front().live_elements;
    double arrived = 0;
    double for_each_element = 0;  // of the steps so far
    double end = 0;
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const double remaining = later_steps + for_each_element * (matrix - arrived);
      arrived += steps[k].panel_elements;
      // No other column is asked for until the first panel has ended.
      const double delay = k == 0 || main_.is_cpu ? 0 : shared.front().panel;
      end = std::max(end, delay + main_.copy_seconds(arrived) + remaining);
      later_steps -= shared[k].panel + shared[k].updates;
      const double updated = matrix - (steps[k].leaves_panel ? arrived : steps[k].panel_elements);
      for_each_element += shared[k].updates / std::max(1.0, updated);
    }
    return std::max(end, main_.copy_seconds(matrix));
  }

  // What the copies to the host take beyond the work that hides them.
  double last_copies(const std::vector<Step>& steps, const std::vector<StepSeconds>& shared) const {
    double copies = 0;
    double later_work = 0;
    double exposed = 0;
    for (std::size_t k = steps.size(); k-- > 0;) {
      copies += main_.copy_seconds(steps[k].panel_elements);
      if (steps[k].leaves_panel || later_work == 0) later_work += shared[k].updates;
      exposed = std::max(exposed, copies - later_work);
      if (steps[k].leaves_panel) later_work += shared[k].panel;
    }
    return exposed;
  }

  // A task that `main` cannot run goes to the fastest lane that can, and its data with it.
  double seconds_of(const Batch& batch) const {
    double seconds = main_.seconds(batch);
    if (seconds < never) return seconds;
    for (const Processor& processor : processors_)
      seconds = std::min(seconds, processor.seconds(batch));
    // A CPU that is not among the devices has no roofline, but runs it all the same.
    if (seconds == never) seconds = main_.seconds({1, batch.flops, batch.elements, batch.items});
    return seconds + 2 * main_.copy_seconds(batch.items);
  }

  double alone(const std::vector<Batch>& batches) const {
    double seconds = 0;
    for (const Batch& batch : batches) seconds += batch.count * seconds_of(batch);
    return seconds;
  }

  double longest(const std::vector<Batch>& batches) const {
    double seconds = 0;
    for (const Batch& batch : batches) seconds += seconds_of(batch);
    return seconds;
  }

  // In lanes like `main`. Another helps only if it ends a task, and its copies, within the step.
  double lanes_at_work(const Step& step) const {
    const double own = alone(step.panel) + alone(step.updates);
    const Batch& batch = step.updates.empty() ? step.panel.back() : step.updates.back();
    double speed = main_.count;
    for (const Processor& processor : processors_) {
      const double seconds = processor.seconds(batch) +
                             2 * (processor.is_cpu ? main_ : processor).copy_seconds(batch.items);
      if (&processor == &main_ || seconds > own / main_.count) continue;
      speed += processor.count * std::min(1.0, seconds_of(batch) / seconds);
    }
    return std::min(speed, batch.count);
  }

  const std::vector<Processor>& processors_;
  const Processor& main_;
};

}  // namespace

Model::Model(const Problem& problem, std::vector<Roofline> rooflines, int ranks)
    : problem_(problem), rooflines_(std::move(rooflines)), ranks_(ranks) {}

// Powers of two, and halfway between them.
std::vector<Index> Model::outer_sizes() const {
  const Index cols = std::max<Index>(problem_.cols, 1);
  const Index least_columns = ranks_ == 1 ? 2 : columns_for_each_rank * grid_columns(ranks_);
  std::vector<Index> sizes;
  for (Index size = least_outer; size < cols;
       size += std::has_single_bit(std::size_t(size)) ? size / 2 : size / 3) {
    if (size * std::max(most_columns, 2 * least_columns) >= cols && least_columns * size <= cols) {
      sizes.push_back(size);
    }
  }
  if (ranks_ == 1 || sizes.empty())
    sizes.push_back(ranks_ == 1 ? cols : std::min(cols, least_outer));
  return sizes;
}

Index Model::best_inner(Index outer) const {
  const auto cpu = std::ranges::find(rooflines_, DeviceKind::cpu,
                                     [](const Roofline& roof) { return roof.device.kind; });
  if (cpu == rooflines_.end()) return std::min(outer, usual_inner);
  const Processor core(*cpu, problem_, 1);
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double rows =
      real(std::max(outer, problem_.rows - std::min(problem_.rows, problem_.cols) / 2));
  const Index best =
      std::ranges::min({Index{2}, Index{4}, Index{8}, Index{16}, Index{32}}, {}, [&](Index inner) {
        return core.seconds(panel_task(problem_.routine, rows, real(outer), real(inner)));
      });
  return std::min(best, outer);
}

double Model::seconds(Blocks blocks) const {
  std::vector<Processor> processors;
  std::vector<DeviceInfo> devices;
  for (const Roofline& roof : rooflines_) {
    processors.emplace_back(roof, problem_, ranks_);
    devices.push_back(roof.device);
  }
  const std::vector<Step> steps = steps_of(problem_.routine, {problem_, blocks, devices});
  if (steps.empty()) return 0;
  double least = never;
  for (const Processor& main : processors) {
    least = std::min(least, Forecast(processors, main).seconds(steps));
  }
  return least;
}

Prediction Model::predict(Blocks blocks) const {
  blocks.inner =
      blocks.inner == 0 ? best_inner(blocks.outer) : std::min(blocks.inner, blocks.outer);
  return {blocks, seconds(blocks)};
}

}  // namespace hetra::dense
