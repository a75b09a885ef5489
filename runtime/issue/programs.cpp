#include "issue/programs.hpp"

#include <fmt/core.h>

#include <utility>

#include "launch/needs.hpp"
#include "support/text.hpp"

namespace hetra::detail {

namespace {

// What a compiler reads of a launch, which may have ended long before.
struct ProgramSource {
  explicit ProgramSource(const Call& given)
      : name(given.name),
        text(given.opencl_source.text),
        entry(given.opencl_source.entry),
        options(given.opencl_source.options),
        call{.name = name,
             .rank = given.rank,
             .range = given.range,
             .arguments = given.arguments,
             .globals = given.globals,
             .portable = given.portable,
             .opencl_source = {text, entry, given.opencl_source.group, options}} {}
  ProgramSource(const ProgramSource&) = delete;
  ProgramSource& operator=(const ProgramSource&) = delete;

  const std::string name;
  const std::string text;
  const std::string entry;
  const std::string options;
  const Call call;
};

}  // namespace

std::optional<Programs::Key> Programs::key_of(DeviceId device, const Call& call,
                                              const Specialisation& specialisation) const {
  if (runs_generated(call, devices_[device].info()))
    return Key{device, call.portable, specialisation, ""};
  if (!runs_source(call, devices_[device].info())) return std::nullopt;
  const OpenClSource& source = call.opencl_source;
  return Key{device,
             nullptr,
             {},
             fmt::format("{}\n{}\n{}\n{}", source.entry, describe(source.group, 3), source.options,
                         source.text)};
}

void Programs::get(DeviceId device, const Call& call, const Specialisation& specialisation,
                   Compiled compiled, TaskId task) {
  auto key = key_of(device, call, specialisation);
  if (!key) return compiled(nullptr, nullptr);
  const auto entry = entries_.try_emplace(std::move(*key)).first;
  if (entry->second.program) return compiled(entry->second.program.get(), nullptr);
  entry->second.waiting.emplace_back(after_stall(task != 0 ? tracer_ : nullptr,
                                                 {task, number_of(device), StallKind::compilation},
                                                 std::move(compiled)));
  // The run cannot end before this does, so the device may take the fastest way.
  if (!entry->second.is_compiling) compile(entry, device, call, std::stop_token());
}

bool Programs::is_ready(DeviceId device, const Call& call,
                        const Specialisation& specialisation) const {
  const auto key = key_of(device, call, specialisation);
  if (!key) return true;
  const auto entry = entries_.find(*key);
  return entry != entries_.end() && !entry->second.is_compiling;
}

const Program* Programs::compile_in_background(DeviceId device, const Call& call,
                                               const Specialisation& specialisation) {
  auto key = key_of(device, call, specialisation);
  if (!key) return nullptr;
  const auto [entry, is_new] = entries_.try_emplace(std::move(*key));
  if (is_new) compile(entry, device, call, stopping_.get_token());
  return entry->second.program.get();
}

void Programs::get_in_background(DeviceId device, const Call& call,
                                 const Specialisation& specialisation, Compiled compiled) {
  compile_in_background(device, call, specialisation);
  get(device, call, specialisation, std::move(compiled));
}

void Programs::stop() {
  stopping_.request_stop();
  compiler_.stop();
}

void Programs::compile(Entries::iterator entry, DeviceId device, const Call& call,
                       std::stop_token stop) {
  entry->second.is_compiling = true;
  compiler_.post([this, entry, device, stop = std::move(stop),
                  source = std::make_shared<const ProgramSource>(call)] {
    if (stopping_.stop_requested()) return;
    const double start = executor_.now();
    std::shared_ptr<Program> program;
    std::exception_ptr error;
    try {
      program =
          devices_[device].compile(source->call, std::get<Specialisation>(entry->first), stop);
    } catch (...) {
      error = std::current_exception();
    }
    if (tracer_ != nullptr) {
      tracer_->record(traced::Compilation{source->name.substr(0, longest_name), number_of(device),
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
  // After a failure, the next launch that needs it tries again.
  entry->second.is_compiling = false;
  entry->second.program = program;
  for (const Compiled& compiled : waiting) compiled(program.get(), error);
}

}  // namespace hetra::detail
