#include "coordinator/loop_steps.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

constexpr Index fewest_rows = 64;
constexpr std::size_t most_known_steps = 512;
constexpr int cost_samples = 32;

int row_dimension(const BufferState& buffer) {
  const Extent3& extent = buffer.extent;
  const Index enough = std::min(fewest_rows, std::max({extent[0], extent[1], extent[2]}));
  return extent[0] >= enough ? 0 : extent[1] >= enough ? 1 : 2;
}

// To five bits, so that buffers of n, n + 1 and n + 2 rows are cut at the same row.
double rounded_rows(const BufferState& buffer) {
  const auto rows = static_cast<double>(std::max<Index>(1, buffer.extent[row_dimension(buffer)]));
  const double unit = std::max(1.0, std::exp2(std::ilogb(rows) - 4));
  return std::round(rows / unit) * unit;
}

// What some iterations touch of one argument.
struct RowsTouched {
  double middle() const { return std::floor((first + end - 1) / 2); }

  double first = INFINITY;
  double end = 0;
  double bytes = 0;
  bool reads = false;
  bool writes = false;
};

RowsTouched rows_touched(const Workload& workload, std::size_t argument, Segment segment) {
  const AccessRecord& access = *workload.access_of(argument);
  const BufferState& buffer = state_of(access);
  const int d = row_dimension(buffer);
  const Touch touch = workload.touch(argument, workload.chunk(segment));
  RowsTouched rows{
      .reads = !touch.reads.empty() || !(touch.overwrites || workload.is_blank(argument)),
      .writes = !touch.writes.empty()};
  for (const auto* boxes : {&touch.reads, &touch.writes}) {
    double bytes = 0;
    for (const Box3& box : *boxes) {
      rows.first = std::min(rows.first, static_cast<double>(access.box.lo[d] + box.lo[d]));
      rows.end = std::max(rows.end, static_cast<double>(access.box.lo[d] + box.hi[d]));
      bytes += static_cast<double>(buffer.bytes(box));
    }
    rows.bytes = std::max(rows.bytes, bytes);
  }
  return rows;
}

// How an argument's rows follow the launch's positions, from probing two of them.
struct RowProbe {
  RowsTouched at_first;
  double for_each = 0;  // 0 if they do not follow
  double rows = 1;
};

RowProbe probe_rows(const Workload& workload, std::size_t argument, Index first, Index second) {
  RowProbe probe{rows_touched(workload, argument, {first, first + 1}), 0,
                 rounded_rows(state_of(*workload.access_of(argument)))};
  if (first == second || probe.at_first.bytes == 0) return probe;
  const RowsTouched later = rows_touched(workload, argument, {second, second + 1});
  if (later.bytes > 0)
    probe.for_each = std::max(
        0.0, (later.middle() - probe.at_first.middle()) / static_cast<double>(second - first));
  return probe;
}

void find_halos(LoopStep& step, std::span<const RowProbe> probes, Index position) {
  std::optional<std::size_t> leader;
  const auto rank_of = [&](std::size_t i) {
    return std::pair(step.accesses[i].writes, step.accesses[i].bytes);
  };
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (probes[i].for_each > 0 && (!leader || rank_of(i) > rank_of(*leader))) leader = i;
  }
  if (!leader) return;
  const RowProbe& main = probes[*leader];
  // One position may write several rows, and then stands for the first of them.
  const double row =
      std::max(main.at_first.first, main.at_first.middle() - std::floor((main.for_each - 1) / 2));
  step.rows = {(row - main.for_each * static_cast<double>(position)) / main.rows,
               main.for_each / main.rows, main.rows};
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const auto& [touched, for_each, rows] = probes[i];
    const double own = std::floor(row / main.rows * rows);
    const double halo =
        std::max({0.0, own - touched.first, touched.end - own - std::ceil(for_each)});
    if (for_each == 0 || halo > rows / 8) continue;
    LoopAccess& access = step.accesses[i];
    access.halo = halo;
    access.rows_for_each = for_each;
    access.row_bytes = touched.bytes / (touched.end - touched.first);
  }
}

// The probes lie inside the range, but a periodic or mirrored boundary reaches far from its ends.
void check_ends(LoopStep& step, const Workload& workload, Index quarter) {
  auto next = step.accesses.begin();
  for (std::size_t i = 0; i < workload.call().arguments.size(); ++i) {
    if (workload.access_of(i) == nullptr) continue;
    LoopAccess& access = *next++;
    if (!access.is_local()) continue;
    const double near = static_cast<double>(quarter + 1) * access.rows_for_each + 2 * access.halo;
    for (const Index begin : {Index{0}, step.length - quarter}) {
      const RowsTouched end = rows_touched(workload, i, {begin, begin + quarter});
      if (end.end - end.first <= 2 * near) continue;
      // No overlap can spare that exchange.
      step.may_repeat = false;
      if (end.bytes > 2 * near * access.row_bytes) access.halo = INFINITY;
    }
  }
}

LoopStep probed_step(const Workload& workload) {
  const Call& call = workload.call();
  LoopStep step{.kernel = call.portable != nullptr ? call.portable : workload.submission().type,
                .range = call.range,
                .length = workload.length(),
                .may_repeat = is_repeatable(workload.submission())};
  const Index first = step.length / 4;
  std::vector<RowProbe> probes;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (workload.access_of(i) == nullptr) continue;
    const RowsTouched all = rows_touched(workload, i, {0, step.length});
    const BufferState& buffer = state_of(*workload.access_of(i));
    const bool reduces = workload.is_reduced(i);
    const double rows =
        probes
            .emplace_back(probe_rows(workload, i, first, reduces ? first : step.length - 1 - first))
            .rows;
    step.accesses.push_back({.reads = all.reads && !reduces,
                             .writes = all.writes && !reduces,
                             .reduces = reduces,
                             .bytes = all.bytes,
                             .buffer_bytes = static_cast<double>(buffer.bytes(buffer.box())),
                             .from = std::min(all.first, all.end) / rows,
                             .to = all.end / rows});
    step.bytes += all.bytes;
  }
  find_halos(step, probes, first);
  if (first > 0) check_ends(step, workload, first);
  return step;
}

// Empty if a function of the program's could give another answer next time.
std::optional<std::uint64_t> shape_of(const Workload& workload) {
  const Submission& submission = workload.submission();
  const auto is_narrowed = [](const Operand& operand) { return bool{operand.footprint}; };
  if (workload.analysis() == nullptr || std::ranges::any_of(submission.operands, is_narrowed))
    return std::nullopt;
  std::uint64_t hash = is_repeatable(submission) ? 1 : 0;
  const auto mix = [&](Index word) {
    hash = (hash ^ hash >> 29 ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15U;
  };
  mix(workload.analysis()->serial());
  mix(workload.length());
  for (const AccessRecord& access : submission.accesses) {
    mix(static_cast<Index>(access.mode) << 1 |
        (state_of(access).first_user == workload.task() ? 1 : 0));
    for (int d = 0; d < 3; ++d) {
      mix(access.box.lo[d]);
      mix(state_of(access).extent[d]);
    }
  }
  return hash;
}

}  // namespace

LoopStep StepDescriber::describe(const Workload& workload) {
  if (known_.size() == most_known_steps) known_.clear();
  const auto shape = shape_of(workload);
  if (shape && !known_.contains(*shape)) known_[*shape] = probed_step(workload);
  LoopStep step = shape ? known_[*shape] : probed_step(workload);

  auto access = step.accesses.begin();
  for (std::size_t i = 0; i < workload.call().arguments.size(); ++i) {
    if (workload.access_of(i) == nullptr) continue;
    const BufferState& buffer = state_of(*workload.access_of(i));
    access->is_wrapped = !buffer.owned() && buffer.writable;
    (access++)->buffer = buffer.id;
  }
  step.cost = workload.cost(step.range);
  for (int sample = 0; !workload.submission().has_even_cost && sample <= cost_samples; ++sample)
    step.cost_before.push_back(
        workload.cost(workload.chunk({0, step.length * sample / cost_samples})) / step.cost);
  return step;
}

LoopStep host_step(std::span<const Need> needs) {
  LoopStep step;
  for (const Need& need : needs) {
    step.accesses.push_back({.buffer = need.buffer->id,
                             .reads = !need.reads.empty(),
                             .writes = !need.writes.empty(),
                             .bytes = static_cast<double>(need.buffer->bytes(need.box))});
  }
  return step;
}

}  // namespace hetra::detail
