#include "model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "steps.hpp"

namespace hetra::dense {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr double seconds_of_call = 0.3e-6;
constexpr Index least_outer = 32;
constexpr Index most_columns = 128;

// What runs one task at a time: a core, or an accelerator.
class Lane {
 public:
  Lane(const Roofline& roof, const Problem& problem, std::size_t budget)
      : is_cpu(roof.device.kind == DeviceKind::cpu),
        count(is_cpu ? roof.device.compute_units : 1),
        room(is_cpu ? never : static_cast<double>(room_on(roof.device, budget, problem))),
        roof_(roof),
        is_single_(problem.is_single_precision) {}

  // BLAS copies its operands and then multiplies, so the two times add up.
  double seconds(const Batch& batch) const {
    if (3 * batch.items > room) return never;
    if (batch.needs_lapack && roof_.device.kind == DeviceKind::opencl) return never;
    const double flops = is_single_ ? roof_.single_flops : roof_.flops;
    const double filled = count * (batch.flops / flops + bytes(batch.elements) / roof_.bytes);
    if (is_cpu) return roof_.task_seconds + filled + batch.calls * seconds_of_call;
    const auto fill = static_cast<double>(roof_.device.items_to_fill);
    return roof_.task_seconds + filled * std::max(1.0, fill / batch.items);
  }

  double copy_seconds(double elements) const {
    return is_cpu ? 0 : bytes(elements) / roof_.link_bytes;
  }

  bool is_cpu;
  double count;
  double room;  // elements

 private:
  double bytes(double elements) const { return elements * (is_single_ ? 4 : 8); }

  const Roofline& roof_;
  bool is_single_;
};

// A run in which one kind of lane, `main`, holds the matrix and the critical path.
class Forecast {
 public:
  Forecast(const std::vector<Lane>& lanes, const Lane& main) : lanes_(lanes), main_(main) {}

  double seconds(const Problem& problem, const std::vector<Step>& steps) const {
    double work = 0;
    double path = 0;
    double last_column = 0;
    double streaming = 0;
    for (const Step& step : steps) {
      const double own = alone(step.panel) + alone(step.updates);
      const double chain = longest(step.panel) + longest(step.updates);
      // Nothing runs beside the first panel, and the last steps have too few tasks.
      const double first = &step == &steps.front() ? longest(step.panel) : 0;
      work += first + (own - first) / lanes_at_work(step, own);
      path += chain;
      last_column += alone(step.updates) / std::max(1.0, step.columns);
      streaming += main_.copy_seconds(std::max(0.0, step.live_elements - main_.room));
    }
    if (main_.is_cpu) return std::max(work, path);

    const double matrix = main_.copy_seconds(steps.front().live_elements);
    const double first_in = main_.copy_seconds(steps.front().panel.front().items) * 2;
    const double column = matrix / (steps.front().columns + 1);
    const double last_out = problem.routine == Routine::invert ? std::max(column, matrix - alone(steps.back().updates))
                            : problem.routine == Routine::cholesky ? main_.copy_seconds(steps.back().live_elements) : column;
    if (steps.front().columns == 0) return 2 * matrix + path;
    return std::max({first_in + std::max(work, path), matrix + last_column + alone(steps.back().panel), streaming}) + last_out;
  }

 private:
  // A task that `main` cannot run goes to the fastest lane that can, and its data with it.
  double seconds_of(const Batch& batch) const {
    double seconds = main_.seconds(batch);
    if (seconds < never) return seconds;
    for (const Lane& lane : lanes_) seconds = std::min(seconds, lane.seconds(batch));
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

  // In lanes like `main`. Another helps only if it ends a task within the step.
  double lanes_at_work(const Step& step, double own) const {
    const Batch& batch = step.updates.empty() ? step.panel.back() : step.updates.back();
    double speed = main_.count;
    for (const Lane& lane : lanes_) {
      const double seconds = std::max(lane.seconds(batch), lane.copy_seconds(batch.items));
      if (&lane == &main_ || seconds > own / main_.count) continue;
      speed += lane.count * std::min(1.0, seconds_of(batch) / seconds);
    }
    return std::min(speed, batch.count);
  }

  const std::vector<Lane>& lanes_;
  const Lane& main_;
};

}  // namespace

Model::Model(const Problem& problem, std::vector<Roofline> rooflines, std::size_t budget)
    : problem_(problem), rooflines_(std::move(rooflines)), budget_(budget) {}

// Powers of two, and halfway between them.
std::vector<Index> Model::outer_sizes() const {
  const Index cols = std::max<Index>(problem_.cols, 1);
  std::vector<Index> sizes;
  for (Index size = least_outer; size < cols; size += std::has_single_bit(std::size_t(size)) ? size / 2 : size / 3) {
    if (size * most_columns >= cols && 2 * size <= cols) sizes.push_back(size);
  }
  sizes.push_back(cols);
  return sizes;
}

Index Model::best_inner(Index outer) const {
  const auto cpu = std::ranges::find(rooflines_, DeviceKind::cpu,
                                     [](const Roofline& roof) { return roof.device.kind; });
  if (cpu == rooflines_.end()) return std::min(outer, usual_inner);
  const Lane core(*cpu, problem_, 0);
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double rows = real(std::max(outer, problem_.rows - std::min(problem_.rows, problem_.cols) / 2));
  const Index best = std::ranges::min({Index{2}, Index{4}, Index{8}, Index{16}, Index{32}}, {}, [&](Index inner) {
    return core.seconds(panel_task(problem_.routine, rows, real(outer), real(inner)));
  });
  return std::min(best, outer);
}

double Model::seconds(Blocks blocks) const {
  std::vector<Lane> lanes;
  std::vector<DeviceInfo> devices;
  for (const Roofline& roof : rooflines_) {
    lanes.emplace_back(roof, problem_, budget_);
    devices.push_back(roof.device);
  }
  const std::vector<Step> steps = steps_of(problem_.routine, {problem_, blocks, devices, budget_});
  if (steps.empty()) return 0;
  double least = never;
  for (const Lane& main : lanes) {
    least = std::min(least, Forecast(lanes, main).seconds(problem_, steps));
  }
  return least;
}

Prediction Model::predict(Blocks blocks) const {
  blocks.inner = blocks.inner == 0 ? best_inner(blocks.outer) : std::min(blocks.inner, blocks.outer);
  return {blocks, seconds(blocks)};
}

}  // namespace hetra::dense
