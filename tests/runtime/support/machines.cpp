#include "runtime/support/machines.hpp"

#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

#include "common/host_memory.hpp"
#include "cpu/cpu_device.hpp"

namespace hetra::test {
namespace {

using namespace detail;

class FakeMemory final : public Memory {
 public:
  // It reads as NaN, or as -1, which does not overflow in what was queued behind a failed launch.
  FakeMemory(Device& device, std::size_t size) : device_(device), bytes_(size, std::byte{0xff}) {}
  Device& device() const override { return device_; }
  void* handle() const override { return bytes_.data(); }

 private:
  Device& device_;
  mutable std::vector<std::byte> bytes_;
};

// As a real fused kernel may: all the members for one iteration, and then the iteration before it.
void run_fused_backwards(const Launch& launch) {
  const Box3& range = launch.chunk;
  for (Index item = range.size() - 1; item >= 0; --item) {
    const Extent3 extent = range.extent();
    const Box3 point =
        shifted(shifted({{}, {1, 1, 1}}, range.lo),
                {item / extent[2] / extent[1], item / extent[2] % extent[1], item % extent[2]});
    for (const Launch& member : launch.fused) {
      if (detail::contains(member.chunk, point)) member.call->cpu(point, member.views);
    }
  }
}

class FakeGpu final : public Device {
 public:
  FakeGpu(int index, std::uint64_t seed)
      : info_{.kind = DeviceKind::cuda,
              .index = index,
              .name = "stand-in",
              .memory = std::size_t{1} << 30,
              .largest_allocation = std::size_t{1} << 30,
              .nominal_gflops = 30,
              .launch_seconds = 1e-9,
              .items_to_fill = 4},
        random_(seed),
        thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  const DeviceInfo& info() const override { return info_; }
  bool reaches(const Device& peer) const override {
    return peer.info().index / 2 == info_.index / 2;
  }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return std::make_unique<FakeMemory>(*this, bytes);
  }
  std::unique_ptr<Memory> allocate_for_messages(std::size_t bytes) override {
    return allocate(bytes);
  }
  std::unique_ptr<Program> compile(const Call& /*call*/, Specialisation /*how*/,
                                   std::stop_token /*stop*/) override {
    return std::make_unique<Program>();
  }

  int kernel_queues() const override { return 3; }
  bool can_wait_for(const Device& producer, Follower /*follower*/) const override {
    return producer.info().index == info_.index;
  }
  EventPointer copy(const Copy& copy, Order order, Done done) override {
    return enqueue(std::move(order), std::move(done), [copy] { copy_on_host(copy); });
  }
  EventPointer launch(Launch launch, Order order, Done done) override {
    return enqueue(std::move(order), std::move(done), [launch = std::move(launch)] {
      if (!launch.fused.empty() &&
          std::ranges::count(launch.call->arguments, ArgumentKind::reduced, &Argument::kind) == 0)
        return run_fused_backwards(launch);
      if (!launch.call->cuda) return run_cpu_code(launch);
      launch.call->cuda(nullptr, launch.chunk, launch.views);
    });
  }

 private:
  struct FakeEvent : Event {
    bool has_ended = false;
    bool has_failed = false;
  };
  struct Operation {
    Done done;
    std::function<void()> body;
    Order order;
    std::shared_ptr<FakeEvent> event = std::make_shared<FakeEvent>();
  };

  static const FakeEvent& event_of(const Order::Wait& wait) {
    return static_cast<const FakeEvent&>(*wait.event);
  }

  EventPointer enqueue(Order order, Done done, std::function<void()> body) {
    const std::scoped_lock lock(mutex_);
    queue_.push_back({std::move(done), std::move(body), std::move(order)});
    wake_.notify_one();
    return queue_.back().event;
  }

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [&] { return !queue_.empty(); })) {
      std::swap(queue_[random_() % queue_.size()], queue_.back());
      const auto has_ended = [](const Order::Wait& wait) { return event_of(wait).has_ended; };
      if (!std::ranges::all_of(queue_.back().order.after, has_ended)) continue;
      Operation operation = std::move(queue_.back());
      queue_.pop_back();
      lock.unlock();
      Outcome outcome{.start = host_seconds()};
      try {
        const auto body = std::exchange(operation.body, nullptr);
        for (const Order::Wait& wait : operation.order.after) {
          if (wait.needs_success && event_of(wait).has_failed)
            throw DeviceError("its input has failed");
        }
        body();
      } catch (...) {
        outcome.error = std::current_exception();
      }
      outcome.end = host_seconds();
      operation.event->has_ended = true;
      operation.event->has_failed = outcome.error != nullptr;
      std::exchange(operation.done, nullptr)(outcome);
      lock.lock();
    }
  }

  DeviceInfo info_;
  std::mt19937_64 random_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<Operation> queue_;
  std::jthread thread_;
};

class FaultyDevice final : public Device {
 public:
  FaultyDevice(std::unique_ptr<Device> device, Faults& faults)
      : device_(std::move(device)), faults_(faults) {}

  const DeviceInfo& info() const override { return device_->info(); }
  bool reaches(const Device& peer) const override {
    return device_->reaches(*static_cast<const FaultyDevice&>(peer).device_);
  }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    if (strikes(faults_.allocation)) throw DeviceError("injected allocation fault");
    return strikes(faults_.refused_allocation) ? nullptr : device_->allocate(bytes);
  }
  std::unique_ptr<Program> compile(const Call& call, Specialisation how,
                                   std::stop_token stop) override {
    if (strikes(faults_.compilation)) throw DeviceError("injected compilation fault");
    return device_->compile(call, how, stop);
  }
  int kernel_queues() const override { return device_->kernel_queues(); }
  bool can_wait_for(const Device& producer, Follower follower) const override {
    return device_->can_wait_for(*static_cast<const FaultyDevice&>(producer).device_, follower);
  }
  EventPointer copy(const Copy& copy, Order order, Done done) override {
    if (!strikes(faults_.copy)) return device_->copy(copy, std::move(order), std::move(done));
    done({std::make_exception_ptr(DeviceError("injected copy fault"))});
    return nullptr;
  }
  EventPointer launch(Launch launch, Order order, Done done) override {
    if (!strikes(faults_.launch))
      return device_->launch(std::move(launch), std::move(order), std::move(done));
    done({std::make_exception_ptr(DeviceError("injected launch fault"))});
    return nullptr;
  }

 private:
  static bool strikes(std::atomic<int>& countdown) { return countdown >= 0 && countdown-- == 0; }

  std::unique_ptr<Device> device_;
  Faults& faults_;
};

}  // namespace

Machine fake_machine(int cores, int gpus, std::uint64_t seed) {
  Machine machine{cores, [](int /*core*/) {},
                  [](Workers& workers) { return make_cpu_device({}, workers); }};
  machine.selected.emplace_back();
  for (int i = 0; i < gpus; ++i) machine.selected.push_back(std::make_unique<FakeGpu>(i, seed + i));
  return machine;
}

Machine with_faults(Machine machine, Faults& faults) {
  for (auto& device : machine.selected) {
    if (device) device = std::make_unique<FaultyDevice>(std::move(device), faults);
  }
  return machine;
}

}  // namespace hetra::test
