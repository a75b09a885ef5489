#include "issue/programs.hpp"

#include <fmt/core.h>

#include <utility>

#include "launch/needs.hpp"
#include "support/text.hpp"

namespace hetra::detail {

bool runs_generated(const Work& work, const DeviceInfo& device) {
  if (device.kind == DeviceKind::cuda) return !work.cuda;
  return device.kind == DeviceKind::opencl && !work.opencl && work.opencl_source.text.empty();
}

void Programs::get(Device& device, int index, const Workload& workload,
                   const Specialisation& specialisation, Compiled compiled) {
  const Work& work = workload.work();
  Key key;
  if (runs_generated(work, device.info())) {
    key = {&device, work.portable, specialisation, ""};
  } else if (runs_source(work, device.info())) {
    const OpenClSource& source = work.opencl_source;
    key = {&device,
           nullptr,
           {},
           fmt::format("{}\n{}\n{}\n{}", source.entry, describe(source.group, 3), source.options,
                       source.text)};
  } else {
    return compiled(nullptr, nullptr);
  }

  const auto emplaced = entries_.try_emplace(std::move(key));
  const auto entry = emplaced.first;
  if (entry->second.program) return compiled(entry->second.program.get(), nullptr);
  entry->second.waiting.emplace_back(
      after_stall(tracer_, {workload.task(), index, StallKind::compilation}, std::move(compiled)));
  if (!emplaced.second) return;

  // The first caller waits for the answer, so `work` lives long enough.
  compiler_.post([this, entry, &device, index, &work, specialisation] {
    const double start = executor_.now();
    std::shared_ptr<Program> program;
    std::exception_ptr error;
    try {
      program = device.compile(work, specialisation);
    } catch (...) {
      error = std::current_exception();
    }
    if (tracer_ != nullptr) {
      tracer_->record(traced::Compilation{std::string(work.name.substr(0, longest_name)), index,
                                          start, executor_.now()});
    }
    strand_.post([this, entry, program = std::move(program), error = std::move(error)] {
      finish(entry, program, error);
    });
  });
}

void Programs::finish(Entries::iterator entry, std::shared_ptr<Program> program,
                      std::exception_ptr error) {
  const auto waiting = std::exchange(entry->second.waiting, {});
  if (error) {
    entries_.erase(entry);
  } else {
    entry->second.program = program;
  }
  for (const Compiled& compiled : waiting) compiled(program.get(), error);
}

}  // namespace hetra::detail
