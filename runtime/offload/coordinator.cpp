#include "offload/coordinator.hpp"

#include <algorithm>
#include <future>

#include "offload/assignment.hpp"
#include "offload/needs.hpp"
#include "registry.hpp"

namespace hetra::detail {
namespace {

// While one task computes, the data of the next ones is fetched.
constexpr int tasks_for_each_accelerator = 3;

std::vector<Device*> pointers_to(const DeviceTable& devices) {
  std::vector<Device*> pointers(static_cast<std::size_t>(devices.size()));
  for (int i = 0; i < devices.size(); ++i) pointers[static_cast<std::size_t>(i)] = &devices[i];
  return pointers;
}

}  // namespace

// One workload between becoming ready and ending.
class Coordinator::Execution final : public ReadyWork {
 public:
  Execution(const Engine& engine, Ticket order)
      : ticket(std::move(order)),
        workload(*ticket.workload),
        eligible(workload.eligible()),
        in_flight(static_cast<std::size_t>(engine.devices.size())),
        engine_(engine) {}

  std::uint64_t kernel() const override {
    return std::hash<std::string_view>{}(workload.label().name) ^
           reinterpret_cast<std::uintptr_t>(workload.plan().type);
  }
  int priority() const override { return ticket.priority; }
  bool can_run_on(int device) const override { return eligible[static_cast<std::size_t>(device)]; }
  Index length() const override { return workload.length(); }
  Index items(Segment segment) const override { return workload.chunk(segment).size(); }
  double cost(Segment segment) const override { return workload.cost(workload.chunk(segment)); }

  double seconds_to_stage(int device, Segment segment) const override {
    if (segment.empty()) return 0;
    const Box3 chunk = workload.chunk(segment);
    const ChunkNeeds needs = needs_of(workload, engine_.devices[device].info(), chunk, chunk);
    const std::size_t bytes = engine_.stager.missing_bytes(device, needs.needs);
    // What the host lacks is on some device, most likely the first.
    const int far_end = device != engine_.devices.cpu() ? device : device == 0 ? 1 : 0;
    return engine_.stager.store(far_end)->link().seconds(bytes);
  }

  Ticket ticket;
  const Workload& workload;
  DeviceSet eligible;
  Executions::iterator place;
  std::optional<int> placed_on;
  std::unique_ptr<Split> split;
  std::vector<const BufferState*> send_to_host;
  std::vector<int> in_flight;  // assignments, for each device
  Index assigned = 0;
  std::exception_ptr error;

 private:
  const Engine& engine_;
};

Coordinator::Coordinator(DeviceTable& devices, const Config& config,
                         const Strand::Function& prepare_thread)
    : devices_(devices),
      strand_(prepare_thread),
      stager_(pointers_to(devices), config.device_memory,
              [this](Strand::Function function) { strand_.post(std::move(function)); }),
      programs_(strand_, prepare_thread),
      engine_{devices, strand_, stager_, programs_},
      splitter_(make_splitter(config, devices.selected())),
      scheduler_(make_scheduler(config, devices.infos())),
      placed_(static_cast<std::size_t>(devices.size())) {}

Coordinator::~Coordinator() = default;

void Coordinator::stop() {
  // Evictions belong to no task, so some may still be on their way.
  std::promise<void> idle;
  strand_.run([&] { stager_.when_idle([&] { idle.set_value(); }); });
  idle.get_future().wait();
  strand_.stop();
}

void Coordinator::execute(Ticket ticket) {
  strand_.run([this, ticket = std::move(ticket)]() mutable {
    Execution& execution = executions_.emplace_back(engine_, std::move(ticket));
    execution.place = std::prev(executions_.end());
    admit(execution);
  });
}

void Coordinator::admit(Execution& execution) {
  try {
    // If it fits nowhere, a device stays eligible, and says what it lacks when asked for room.
    for (int device = 0; device < devices_.size() && execution.eligible.count() > 1; ++device) {
      if (execution.can_run_on(device) && !fits(engine_, execution.workload, device, {0, 1})) {
        execution.eligible.reset(static_cast<std::size_t>(device));
      }
    }
  } catch (...) {
    execution.error = std::current_exception();
  }
  if (execution.length() > 1 || execution.error) return begin(execution, std::nullopt);
  scheduler_->push(execution);
  place_ready_work();
}

void Coordinator::place_ready_work() {
  // A round gives each device one task, and the CPU comes last, so that work spreads.
  for (bool placed_any = true; std::exchange(placed_any, false);) {
    for (int turn = 1; turn <= devices_.size(); ++turn) {
      const int device = (devices_.cpu() + turn) % devices_.size();
      const int room = device == devices_.cpu() ? devices_[device].info().compute_units
                                                : tasks_for_each_accelerator;
      int& placed = placed_[static_cast<std::size_t>(device)];
      ReadyWork* work = placed < room ? scheduler_->pop(device) : nullptr;
      if (work == nullptr) continue;
      ++placed;
      placed_any = true;
      begin(static_cast<Execution&>(*work), device);
    }
  }
}

void Coordinator::begin(Execution& execution, std::optional<int> device) {
  execution.placed_on = device;
  if (!execution.ticket.claim()) {
    execution.ticket.ended = nullptr;
    return end(execution);
  }
  for (const AccessRecord& access : execution.workload.plan().accesses) {
    BufferState& buffer = state_of(access);
    if (access.mode == Mode::in || access.mode == Mode::reduce) continue;
    if (Stager::predict_host_read(buffer)) execution.send_to_host.push_back(&buffer);
  }
  stager_.stage_on_host(reduction_targets(execution.workload), [this, &execution](auto error) {
    if (error) execution.error = error;
    if (execution.error) return end(execution);
    if (execution.placed_on) return assign(execution, *execution.placed_on, {0, 1});
    advance_split(execution);
  });
}

void Coordinator::advance_split(Execution& execution) {
  try {
    const bool is_alone = execution.eligible.count() == 1;
    if (!is_alone && !execution.split && !execution.placed_on) {
      execution.split = splitter_->split(execution);
    }
    for (int turn = 1; turn <= devices_.size() && !execution.error; ++turn) {
      const int device = (devices_.cpu() + turn) % devices_.size();
      while (execution.can_run_on(device) && execution.assigned < execution.length()) {
        const int in_flight = execution.in_flight[static_cast<std::size_t>(device)];
        const auto segment =
            is_alone ? Segment{0, execution.length()} : execution.split->next(device, in_flight);
        if (!segment || segment->empty()) break;
        assign(execution, device, *segment);
      }
    }
  } catch (...) {
    execution.error = std::current_exception();
  }
  if (std::ranges::all_of(execution.in_flight, [](int count) { return count == 0; }))
    end(execution);
}

void Coordinator::assign(Execution& execution, int device, Segment segment) {
  const Segment reach = execution.split ? execution.split->reach(device, segment) : segment;
  ++execution.in_flight[static_cast<std::size_t>(device)];
  execution.assigned += segment.size();
  Assignment::start(
      engine_,
      {&execution.workload, device, segment, reach, execution.eligible, execution.send_to_host},
      [this, &execution, device, segment](std::exception_ptr error, ChunkTimes times) {
        --execution.in_flight[static_cast<std::size_t>(device)];
        try {
          if (error) std::rethrow_exception(error);
          if (execution.split) execution.split->ended(device, segment, times);
        } catch (...) {
          if (!execution.error) execution.error = std::current_exception();
        }
        advance_split(execution);
      });
}

void Coordinator::end(Execution& execution) {
  const Ended ended = std::move(execution.ticket.ended);
  const std::optional<int> device = execution.placed_on;
  std::exception_ptr error = std::move(execution.error);
  executions_.erase(execution.place);
  if (ended) ended(std::move(error));
  if (!device) return;
  --placed_[static_cast<std::size_t>(*device)];
  // Behind the successors that have just been queued, so that the scheduler knows of them.
  strand_.run([this] { place_ready_work(); });
}

void Coordinator::stage_on_host(std::vector<Need> needs, Ended ended) {
  strand_.run([this, needs = std::move(needs), ended = std::move(ended)]() mutable {
    stager_.stage_on_host(std::move(needs), std::move(ended));
  });
}

void Coordinator::hand_back_wrapped(Ended ended) {
  strand_.run([this, ended = std::move(ended)] { stager_.hand_back_wrapped(ended); });
}

void Coordinator::hand_back(std::vector<Stager::Part> parts, Ended ended) {
  strand_.run([this, parts = std::move(parts), ended = std::move(ended)] {
    stager_.hand_back(parts, ended);
  });
}

void Coordinator::lend(std::shared_ptr<BufferState> buffer) {
  ++lends_queued_;
  strand_.run([this, buffer = std::move(buffer)] {
    stager_.lend(*buffer);
    --lends_queued_;
  });
}

void Coordinator::discard(std::shared_ptr<BufferState> buffer) {
  strand_.post([this, buffer = std::move(buffer)] { stager_.discard(*buffer); });
}

DeviceUsage Coordinator::usage(int device) const {
  DeviceUsage usage = devices_.usage(device);
  if (DeviceStore* store = stager_.store(device)) {
    usage.bytes_received = store->traffic().received;
    usage.bytes_sent = store->traffic().sent;
    usage.peak_memory = store->traffic().peak;
  }
  return usage;
}

}  // namespace hetra::detail
