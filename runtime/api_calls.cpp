// The compiled side of the public headers.
#include <fmt/core.h>
#include <hetra/runtime.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "check/rehearsal.hpp"
#include "config/validation.hpp"
#include "core.hpp"
#include "ranks/start_up.hpp"
#include "support/text.hpp"
#include "unwinding.hpp"

namespace hetra {
namespace detail {
namespace {

Machine prepared_machine(const Config& given) {
  const Config config = validated(given);
  const std::shared_ptr<Transport> transport = connect(config);
  std::optional<SignalCatcher> catcher;
  if (!config.trace.empty()) catcher.emplace();
  if (config.as_rank) {
    Machine machine = discover_machine(config, {});
    machine.transport = transport;
    return machine;
  }
  if (!transport) return discover_machine(config, share_by_launcher());
  if (!config.simulate.empty()) {
    throw UsageError("simulate: a simulation has one node, so start it without mpirun");
  }
  const NodeShare share = share_of_node(*transport, config);
  Machine machine;
  start_together(*transport, [&] { machine = discover_machine(config, share); });
  share_out_gpus(*transport, config, machine);
  machine.transport = transport;
  return machine;
}

Core* make_core(const Config& config, Machine&& machine) {
  const std::shared_ptr<Transport> transport = machine.transport;
  if (!transport) return new Core(config, std::move(machine));
  std::unique_ptr<Core> core;
  start_together(*transport, [&] { core = std::make_unique<Core>(config, std::move(machine)); });
  core->join_ranks();
  return core.release();
}

}  // namespace

std::uint64_t new_footprint_key() {
  static std::atomic<std::uint64_t> last{0};
  return last += 2;
}

symbolic::Recording* add_recording(Submission& submission, const Label& label,
                                   symbolic::PortableBody& body) {
  const symbolic::Recorded recorded = runtime_call([&] {
    try {
      return symbolic::find_or_record(body, submission.fingerprinter, label.name);
    } catch (const UsageError& error) {
      misuse(label, error.what());
    }
  });
  submission.call.portable = recorded.kernel;
  submission.call.globals = recorded.globals.size();
  submission.fingerprint = recorded.fingerprint;
  for (const std::uint64_t bits : recorded.globals) {
    const ir::Type type = recorded.kernel->parameters[submission.operands.size()].type;
    Argument& argument = submission.call.arguments.emplace_back();
    argument.size = size_of(type);
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(argument.value.data(), &bits, argument.size);
    submission.operands.emplace_back();
  }
  return recorded.doubted;
}

void verify_recording(Submission& submission, const Label& label, symbolic::Recording& recording) {
  using symbolic::Fidelity;
  Call& call = submission.call;
  if (Fidelity untested = Fidelity::untested;
      recording.fidelity == untested && !call.range.empty()) {
    const Fidelity found = rehearsed_fidelity(submission, recording);
    if (recording.fidelity.compare_exchange_strong(untested, found) &&
        found == Fidelity::unfaithful) {
      fmt::print(stderr,
                 "hetra: {} runs on the CPU alone, and untiled, since its recording "
                 "computes something else than its C++. Apply sizeof and type traits to "
                 "k::Plain<decltype(v)>, make each overload generic, and give each side effect a "
                 "statement of its own.\n",
                 describe(label));
    }
  }
  if (recording.fidelity != Fidelity::unfaithful) return;
  // What is left is a kernel with a CPU variant.
  submission.cpu_is_portable = false;
  submission.fingerprinter = nullptr;
  call.portable = nullptr;
  call.arguments.resize(call.arguments.size() - std::exchange(call.globals, 0));
  submission.operands.resize(call.arguments.size());
}

Draft::Draft(Core& core, const Label& label, std::size_t access_count, std::size_t closure_size)
    : core_(core),
      task_(runtime_call([&] { return &core.draft(label, access_count, closure_size); })),
      accesses_(task_->first_access),
      closure_(task_->closure) {}

TaskHandle Draft::submit(const ClosureType& type, int priority) {
  task_->closure_type = &type;
  task_->priority = priority;
  return runtime_call([&] { return core_.submit(*std::exchange(task_, nullptr)); });
}

void Draft::abandon() noexcept { core_.abandon(*task_); }

TaskHandle hand_over(Core& core, const Label& label, Submission&& submission) {
  return runtime_call([&] { return core.submit(label, std::move(submission)); });
}

void require_one_for_each_box(const Label& label, Index boxes,
                              std::initializer_list<Index> counts) {
  for (int argument = 1; const Index count : counts) {
    if (count >= 0 && count != boxes)
      misuse(label, fmt::format("it has {} boxes, but argument {} is a list of {}", boxes, argument,
                                count));
    ++argument;
  }
}

bool groups_boxes(Core& core) {
  return runtime_call([&] { return core.groups_boxes(); });
}

void hand_over(Core& core, const Label& label, std::vector<Submission>&& boxes) {
  runtime_call([&] { core.submit(label, std::move(boxes)); });
}

void submit_group(Core& core, const Label& label, Submission&& group,
                  const std::function<void(const Box3&)>& expand) {
  runtime_call([&] { core.submit_group(label, group, expand); });
}

TaskHandle open_host_view(Core& core, SourceLine where, const AccessRecord& access) {
  return runtime_call([&] { return core.open_view(where, access); });
}

CombiningLock::CombiningLock(BufferHeader& buffer) : buffer_(buffer) {
  static_cast<BufferState&>(buffer_).mutex.lock();
}

CombiningLock::~CombiningLock() { static_cast<BufferState&>(buffer_).mutex.unlock(); }

BufferRef allocate_buffer(Core& core, const BufferShape& shape, SourceLine where) {
  return runtime_call([&] { return core.allocate(shape, where); });
}

BufferRef wrap_buffer(Core& core, const BufferShape& shape, SourceLine where) {
  return runtime_call([&] { return core.wrap(shape, where); });
}

BufferRef adopt_buffer(Core& core, const BufferShape& shape, std::shared_ptr<const void> owner,
                       SourceLine where) {
  return runtime_call([&] { return core.adopt(shape, std::move(owner), where); });
}

Task& TaskHandle::task() const {
  if (task_ == nullptr) throw UsageError("the future is empty");
  return *task_;
}

bool TaskHandle::ready() const {
  return runtime_call([&] {
    if (task().finished()) return true;
    task_->pool->runtime.load()->note_polling();
    return false;
  });
}

void TaskHandle::wait(std::span<std::byte> result) const {
  runtime_call([&] {
    if (Core* core = task().pool->runtime) return core->wait_for(*task_, result);
    if (task_->uses_extras && task_->cold_extras.outcome) task_->cold_extras.outcome->rethrow();
  });
}

bool TaskHandle::ran_on_one_rank() const {
  return task().parent == nullptr && task_->runs_on.is_one();
}

bool TaskHandle::cancel() { return !task().claimed.exchange(true); }

void TaskHandle::close_view() noexcept {
  if (task_ == nullptr) return;
  if (!task_->finished()) runtime_call([&] { task_->pool->runtime.load()->close_view(*task_); });
  // The view may have been in the way of an earlier attempt.
  if (std::uncaught_exceptions() > 0) settle_wrapped_memory();
}

void TaskHandle::drop() noexcept { task_->pool->release(*task_, -1); }

}  // namespace detail

Runtime::Runtime(const Config& config) : Runtime(config, detail::prepared_machine(config)) {}

Runtime::Runtime(const Config& config, detail::Machine&& machine)
    : core_(detail::make_core(config.as_rank ? detail::validated(config) : config,
                              std::move(machine))),
      needs_{config.check, core_->group() != nullptr} {}

Runtime::~Runtime() {
  const detail::RuntimeCall inside;
  delete core_;
}

void Runtime::wait() {
  detail::runtime_call([&] { core_->wait(); });
}

void Runtime::cancel() { core_->cancel(); }

bool Runtime::cancelled() const { return core_->is_running_task_cancelled(); }

Phase Runtime::phase(std::string_view name) {
  const std::shared_ptr<detail::Tracer>& tracer = core_->tracer();
  if (!tracer) return {};
  const std::uint64_t id = tracer->new_phase_id();
  tracer->record(
      detail::traced::Phase{std::string(name.substr(0, detail::longest_name)), id, true});
  return Phase({nullptr, [id, weak = std::weak_ptr(tracer)](void* /*nothing*/) {
                  if (const auto alive = weak.lock())
                    alive->record(detail::traced::Phase{.id = id});
                }});
}

double Runtime::seconds() const { return core_->seconds(); }

const Config& Runtime::config() const { return core_->config(); }

std::vector<DeviceInfo> Runtime::devices() const {
  const detail::RuntimeCall inside;
  return core_->devices();
}

std::vector<DeviceUsage> Runtime::usage() const {
  const detail::RuntimeCall inside;
  return core_->usage();
}

Energy Runtime::energy() const {
  const detail::RuntimeCall inside;
  return core_->energy();
}

std::vector<AbsentDevice> Runtime::absent_devices() const { return core_->absent_devices(); }

std::vector<Tuning> Runtime::tunings() const { return core_->tunings(); }

}  // namespace hetra
