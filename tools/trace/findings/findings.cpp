#include "trace/findings/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::size_t most_findings = 4;

std::string advice_on_unused_device(const Evidence& evidence, NameIndex kernel) {
  const Trace& trace = evidence.trace();
  std::uint64_t usable = device_bit(trace.cpu);
  for (const Task& task : trace.tasks) {
    if (task.name == kernel) usable |= task.devices;
  }
  for (DeviceIndex device = 0; device < trace.devices.size(); ++device) {
    if ((usable & device_bit(device)) != 0) continue;
    return fmt::format(" {} may not run it: a kernel or a variant would change that.",
                       trace.devices[device].id);
  }
  return {};
}

Finding no_loss(const Evidence& evidence) {
  if (evidence.analysis.tasks == 0) {
    return {"no_tasks", 0, "The trace has no tasks.", "Record a run that submits some."};
  }
  Tally tally;
  Time total = 0;
  for (const KernelTime& kernel : evidence.analysis.kernels) {
    const Time time = kernel.busy / evidence.activity.lanes[kernel.device];
    tally.add(kernel.name, time);
    total += time;
  }
  if (total == 0) {
    return {"no_loss", 0, "No task took any time.",
            "In a simulation, a plain task takes time only if it declares a cost()."};
  }
  const NamedTime top = tally.longest_first().front();
  const Bound& bound = evidence.analysis.bounds.front();
  const std::string name = in_quotes(evidence.trace().names[top.name]);
  return {
      "no_loss", 0,
      fmt::format("No one cause loses 5% of the run: the {} bound is {} of the makespan, and {} "
                  "has {} of the computing time.",
                  bound.kind, percent_text(part_of(bound.time, evidence.makespan())), name,
                  percent_text(part_of(top.time, total))),
      fmt::format("To be faster, make {} itself faster.{}", name,
                  advice_on_unused_device(evidence, top.name))};
}

}  // namespace

std::vector<Finding> findings_of(const Evidence& evidence) {
  SerialTime serial(evidence);
  const Finding fine = fine_tasks(evidence, serial);
  std::vector<Finding> losses = data_findings(evidence, serial);
  losses.insert(losses.end(),
                {fine, serial_bottleneck(evidence, serial), unbalanced_split(evidence),
                 compilation(evidence), unbalanced_ranks(evidence), exposed_messages(evidence)});
  std::ranges::move(waiting_findings(evidence, evidence.matters(fine.at_stake) ? fine.at_stake : 0),
                    std::back_inserter(losses));
  // Simulated times follow from the costs, and so say nothing about the code.
  if (evidence.trace().platform.empty())
    std::ranges::move(slow_kernels(evidence), std::back_inserter(losses));
  std::erase_if(losses, [&](const Finding& loss) { return !evidence.matters(loss.at_stake); });
  std::ranges::stable_sort(losses, std::greater{}, &Finding::at_stake);

  std::vector<Finding> findings = failures_of(evidence);
  std::ranges::move(losses, std::back_inserter(findings));
  if (findings.empty()) return {no_loss(evidence)};
  if (findings.size() > most_findings) findings.resize(most_findings);
  return findings;
}

}  // namespace hetra::trace
