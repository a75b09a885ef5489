#include "simulated/simulated_devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/host_memory.hpp"

namespace hetra::detail {
namespace {

template <class Body>
Outcome outcome_of(double start, double end, const Body& body) {
  Outcome outcome{nullptr, start, end};
  try {
    body();
  } catch (...) {
    outcome.error = std::current_exception();
  }
  return outcome;
}

// For a dry run. Its handle is never followed, but tells one allocation from another.
class MemoryWithoutData final : public Memory {
 public:
  explicit MemoryWithoutData(Device& device) : device_(device) {}

  Device& device() const override { return device_; }
  void* handle() const override { return &place_; }

 private:
  Device& device_;
  mutable std::byte place_{};
};

struct VirtualEvent final : Event {
  explicit VirtualEvent(double time) : end(time) {}

  double end;
  bool has_failed = false;
};

const VirtualEvent& event_of(const Order::Wait& wait) {
  return static_cast<const VirtualEvent&>(*wait.event);
}

void run_whole(const Launch& launch) {
  if (!launch.run_piece) return launch.call->cpu(launch.chunk, launch.views);
  for (int piece = 0; piece < launch.pieces; ++piece) launch.run_piece(launch, piece);
}

class VirtualCpu final : public Device {
 public:
  VirtualCpu(const Platform& platform, VirtualExecutor& executor)
      : executor_(executor),
        roof_(roof_of(platform.core, executor.cores())),
        info_(cpu_info(fmt::format("simulated CPU of {}", platform.name), executor.cores(),
                       std::size_t{1} << 40)) {
    info_.simulated = true;
  }

  const DeviceInfo& info() const override { return info_; }
  std::optional<Roof> roof() const override { return roof_; }
  std::unique_ptr<EnergyMeter> meter() override { return executor_.cpu_meter(); }

  // The runtime keeps no copies on the CPU.
  bool reaches(const Device& /*peer*/) const override { return false; }
  std::unique_ptr<Memory> allocate(std::size_t /*bytes*/) override { return nullptr; }
  EventPointer copy(const Copy& /*copy*/, Order /*order*/, Done done) override {
    done({std::make_exception_ptr(DeviceError("the simulated CPU has no memory of its own"))});
    return nullptr;
  }
  std::unique_ptr<Program> compile(const Call& /*call*/, Specialisation /*how*/,
                                   std::stop_token /*stop*/) override {
    return nullptr;
  }

  EventPointer launch(Launch launch, Order /*order*/, Done done) override {
    executor_.run_on_cores(launch, std::min(launch.pieces, executor_.cores()),
                           [this, launch, done = std::move(done)](double start) {
                             done(outcome_of(start, executor_.now(), [&] { run_whole(launch); }));
                           });
    return nullptr;
  }

 private:
  VirtualExecutor& executor_;
  Roof roof_;
  DeviceInfo info_;
};

// It runs one kernel at a time, and one copy in each direction beside it.
class VirtualGpu final : public Device {
 public:
  VirtualGpu(const SimulatedGpu& gpu, DeviceInfo info, VirtualExecutor& executor, Noise noise,
             bool holds_data)
      : gpu_(gpu),
        info_(std::move(info)),
        executor_(executor),
        noise_(noise),
        holds_data_(holds_data) {}

  const DeviceInfo& info() const override { return info_; }
  std::optional<Roof> roof() const override { return roof_of(gpu_.processor, 1); }
  std::unique_ptr<EnergyMeter> meter() override { return busy_.meter(gpu_.processor, 1); }
  bool reaches(const Device& peer) const override { return &peer == this; }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return holds_data_ ? allocate_on_host(*this, bytes)
                       : std::make_unique<MemoryWithoutData>(*this);
  }

  std::unique_ptr<Program> compile(const Call& /*call*/, Specialisation /*how*/,
                                   std::stop_token /*stop*/) override {
    return std::make_unique<Program>();
  }

  bool can_wait_for(const Device& producer, Follower /*follower*/) const override {
    return &producer == this;
  }

  EventPointer copy(const Copy& copy, Order order, Done done) override {
    const auto bytes = static_cast<double>(copy.bytes());
    const bool inside = copy.from.memory != nullptr && copy.to.memory != nullptr;
    double& free_at = inside ? moving_until_ : copy.to.memory ? receiving_until_ : sending_until_;
    const double seconds = inside ? gpu_.processor.latency + 2 * bytes / gpu_.processor.bandwidth
                                  : gpu_.link_latency + bytes / gpu_.link_bandwidth;
    const double start = std::max({executor_.plan_operation(), free_at, end_of(order)});
    free_at = start + seconds * noise_.next();
    return run_until(
        start, free_at, std::move(order), [copy] { copy_on_host(copy); }, std::move(done));
  }

  // Most of the latency passes while the kernel before it is still running.
  EventPointer launch(Launch launch, Order order, Done done) override {
    const Processor& processor = gpu_.processor;
    const double noise = noise_.next();
    const double latency = processor.latency * noise;
    const double start = std::max(executor_.plan_operation() + latency,
                                  std::max(computing_until_, end_of(order)) + latency / 4);
    computing_until_ =
        end_of_work(processor, start, roofline_seconds(processor, launch.demand) * noise);
    busy_.add(start, computing_until_);
    return run_until(
        start, computing_until_, std::move(order),
        [launch = std::move(launch)] { run_cpu_code(launch); }, std::move(done));
  }

 private:
  static double end_of(const Order& order) {
    double end = 0;
    for (const Order::Wait& wait : order.after) end = std::max(end, event_of(wait).end);
    return end;
  }

  EventPointer run_until(double start, double end, Order order, std::function<void()> body,
                         Done done) {
    auto event = std::make_shared<VirtualEvent>(end);
    executor_.at(end, [this, event, start, order = std::move(order), body = std::move(body),
                       done = std::move(done)] {
      const Outcome outcome = outcome_of(start, executor_.now(), [&] {
        for (const Order::Wait& wait : order.after) {
          if (wait.needs_success && event_of(wait).has_failed)
            throw DeviceError("the work that makes its input has failed");
        }
        if (holds_data_) body();
      });
      event->has_failed = outcome.error != nullptr;
      executor_.after_round_trip([done, outcome] { done(outcome); });
    });
    return event;
  }

  SimulatedGpu gpu_;
  DeviceInfo info_;
  VirtualExecutor& executor_;
  Noise noise_;
  bool holds_data_;
  BusyTime busy_{executor_};
  double computing_until_ = 0;
  double receiving_until_ = 0;
  double sending_until_ = 0;
  double moving_until_ = 0;
};

// Cards with the same figures share a name, as the same product would.
std::string product_name(const Platform& platform, const SimulatedGpu& gpu) {
  const auto figures = [](const SimulatedGpu& card) {
    const Processor& own = card.processor;
    return std::tuple(own.flops, own.bandwidth, own.latency, own.items_to_fill, card.memory);
  };
  const auto first = std::ranges::find(platform.gpus, figures(gpu), figures);
  return fmt::format("simulated GPU of {}, type {}", platform.name,
                     first - platform.gpus.begin() + 1);
}

}  // namespace

std::unique_ptr<Device> make_simulated_cpu(const Platform& platform, VirtualExecutor& executor) {
  return std::make_unique<VirtualCpu>(platform, executor);
}

std::vector<std::unique_ptr<Device>> make_simulated_gpus(const Platform& platform,
                                                         VirtualExecutor& executor,
                                                         std::uint64_t seed, bool holds_data) {
  std::vector<std::unique_ptr<Device>> devices;
  std::map<DeviceKind, int> counts;
  for (const SimulatedGpu& gpu : platform.gpus) {
    // The first guesses are the same for every GPU, so that policies have to measure.
    DeviceInfo info{.kind = gpu.kind,
                    .index = counts[gpu.kind]++,
                    .name = product_name(platform, gpu),
                    .simulated = true,
                    .compute_units = 32,
                    .memory = gpu.memory,
                    .largest_allocation = gpu.memory,
                    .nominal_gflops = 2000,
                    .launch_seconds = 10e-6,
                    .items_to_fill = 65536};
    const Noise noise(platform.noise, seed, static_cast<std::uint32_t>(devices.size() + 1));
    devices.push_back(
        std::make_unique<VirtualGpu>(gpu, std::move(info), executor, noise, holds_data));
  }
  return devices;
}

}  // namespace hetra::detail
