#include "cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/call_thread.hpp"
#include "common/failure.hpp"
#include "common/kernel_cache.hpp"
#include "common/lazy.hpp"
#include "cuda/copy.hpp"
#include "cuda/graphs.hpp"
#include "cuda/memory_pool.hpp"
#include "cuda/program.hpp"
#include "cuda/queue.hpp"
#include "cuda/staging.hpp"
#include "cuda/stream.hpp"

namespace hetra::detail::cuda {
namespace {

// The stream comes last, so that its thread ends before what it uses is destroyed.
struct StagedStream {
  StagedStream(const Gpu& gpu, CUcontext context) : stream(gpu, context) {}

  Lazy<Staging> staging;
  Stream stream;
};

// It has its own share in the context, since a buffer may drop it while the device is going.
class RegisteredMemory final : public Pin {
 public:
  RegisteredMemory(CUdevice device, std::span<std::byte> memory)
      : context_(device), first_(memory.data()) {
    const ContextScope scope(context_.handle());
    check(driver().cuMemHostRegister(first_, memory.size(), CU_MEMHOSTREGISTER_PORTABLE),
          "cuMemHostRegister");
  }
  RegisteredMemory(const RegisteredMemory&) = delete;
  RegisteredMemory& operator=(const RegisteredMemory&) = delete;
  ~RegisteredMemory() override {
    release_in(context_.handle(), [&] { driver().cuMemHostUnregister(first_); });
  }

 private:
  PrimaryContext context_;
  std::byte* first_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(Gpu gpu, DeviceInfo info, const CacheLocation& cache)
      : gpu_(std::move(gpu)), info_(std::move(info)), cache_(cache) {}

  const DeviceInfo& info() const override { return info_; }
  std::optional<CodeTarget> target() const override { return target_of(info_); }

  std::string card() const override { return gpu_.uuid; }

  // Only a context can tell, and it has taken its own part of the headroom by then.
  std::size_t free_memory() override {
    const ContextScope scope(context());
    const std::size_t free = free_bytes();
    return std::min(info_.memory, free - std::min(free / 2, gpu_.headroom() / 2));
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    if (bytes > info_.largest_allocation) return nullptr;
    return pool_.get(gpu_, context()).allocate(*this, bytes);
  }

  // MPI opens it in another process through cuIpcGetMemHandle, which takes nothing from a pool.
  std::unique_ptr<Memory> allocate_for_messages(std::size_t bytes) override {
    Gpu without_pools = gpu_;
    without_pools.has_pools = false;
    return for_messages_.get(without_pools, context()).allocate(*this, bytes);
  }
  void run_in_context(FunctionRef<void()> work) override {
    const ContextScope scope(context());
    work();
  }

  bool reaches(const Device& peer) const override {
    const auto* other = dynamic_cast<const CudaDevice*>(&peer);
    return other == this ||
           (other != nullptr && std::ranges::count(gpu_.peers, other->gpu_.device) != 0);
  }

  int kernel_queues() const override { return static_cast<int>(kernels_.size()); }

  // An event may belong to another GPU's context than the stream that waits for it.
  bool can_wait_for(const Device& producer, Follower /*follower*/) const override {
    return dynamic_cast<const CudaDevice*>(&producer) != nullptr;
  }

  EventPointer copy(const Copy& copy, Order order, Done done) override {
    try {
      if (copy.from.memory != nullptr && copy.to.memory != nullptr)
        return copy_directly(copy, std::move(order), done);
      const bool is_upload = copy.from.memory == nullptr;
      stage(is_upload ? uploads_ : downloads_, is_upload ? &Staging::upload : &Staging::download,
            copy, done);
    } catch (...) {
      done(failure(std::current_exception()));
    }
    return nullptr;
  }

  // The driver refuses memory that is read-only, or shares a page with what is registered already.
  std::unique_ptr<Pin> pin(std::span<std::byte> memory) override {
    try {
      return std::make_unique<RegisteredMemory>(gpu_.device, memory);
    } catch (const DeviceError&) {
      return nullptr;
    }
  }

  std::unique_ptr<Program> compile(const Call& call, Specialisation specialisation,
                                   std::stop_token stop) override {
    if (call.cuda) return nullptr;
    if (call.portable == nullptr) {
      throw DeviceError(fmt::format("'{}' has no variant for {}", call.name, info_.id()));
    }
    const ContextScope scope(context());
    auto program = std::make_unique<CudaProgram>(gpu_, target_of(info_), context(), cache_,
                                                 compiler_, call, specialisation, stop);
    if (program->workspace_bytes() == 0) return program;
    auto workspace = allocate(program->workspace_bytes());
    if (!workspace) {
      throw DeviceError(
          fmt::format("{} has no room for the worklist of '{}'", info_.id(), call.name));
    }
    program->set_workspace(std::move(workspace));
    return program;
  }

  EventPointer launch(Launch launch, Order order, Done done) override {
    const auto* program = static_cast<const CudaProgram*>(launch.program);
    try {
      Queue& queue =
          kernels_[static_cast<std::size_t>(order.queue)].get(gpu_, context(), order.queue > 0);
      auto body = [this, program, launch = std::move(launch)](CUstream stream) {
        if (program != nullptr) {
          program->enqueue(stream, launch);
          return 0.0;
        }
        const double start = host_seconds();
        const ContextScope disposable(context());  // the variant may call cudaSetDevice
        launch.call->cuda(stream, launch.chunk, launch.views);
        return host_seconds() - start;
      };
      return enqueue(queue, std::move(order), program != nullptr, std::move(body), done);
    } catch (...) {
      done(failure(std::current_exception()));
      return nullptr;
    }
  }

  bool replays() const override { return true; }

  EventPointer replay(std::vector<Launch> launches, Order order, Done done) override {
    try {
      auto body = [&graphs = graphs_.get(context()),
                   launches = std::move(launches)](CUstream stream) {
        graphs.enqueue(stream, launches);
        return 0.0;
      };
      return enqueue(kernels_.front().get(gpu_, context(), false), std::move(order), true,
                     std::move(body), done);
    } catch (...) {
      done(failure(std::current_exception()));
      return nullptr;
    }
  }

 private:
  CUcontext context() { return context_.get(gpu_.device).handle(); }

  // The host's part of the work is most of its time, so the host's clock measures it.
  void stage(Lazy<StagedStream>& lazy, void (Staging::*transfer)(const Copy&), const Copy& copy,
             const Done& done) {
    StagedStream& staged = lazy.get(gpu_, context());
    const auto job = [this, &staged, transfer, copy] {
      Staging& staging = staged.staging.get(gpu_, context(), staged.stream.handle());
      const double start = host_seconds();
      (staging.*transfer)(copy);
      return Outcome{nullptr, start, host_seconds()};
    };
    staged.stream.post(job, done);
  }

  EventPointer copy_directly(const Copy& copy, Order order, const Done& done) {
    const auto body = [this, copy](CUstream stream) {
      MemoryPool& source = memory_of(copy.from).pool();
      if (source.context() != context()) source.share_with(gpu_.device);
      enqueue_copy(gpu_, stream, copy);
      return 0.0;
    };
    return enqueue(device_copies_.get(gpu_, context(), true), std::move(order), false, body, done);
  }

  // The issuing thread enqueues operations in the order of their coming, since a variant may keep
  // it for long. Only what `is_quick` and finds the GPU idle is enqueued at once, to save waking
  // it.
  template <class Body>
  EventPointer enqueue(Queue& queue, Order order, bool is_quick, Body body, const Done& done) {
    auto operation = std::make_shared<Operation>(events_);
    CallThread& thread = issuing_.get(gpu_.host_cores);
    const Done counted = [this, done](const Outcome& outcome) {
      --in_flight_;
      done(outcome);
    };
    if (in_flight_++ == 0 && is_quick && order.after.empty()) {
      std::optional<ContextScope> scope;
      queue.enqueue(operation, {}, [&] { scope.emplace(context()); }, body, counted);
      return operation;
    }
    thread.post([this, &queue, operation, after = std::move(order.after), body = std::move(body),
                 counted]() mutable {
      queue.enqueue(operation, std::move(after), [&] { keep_current(context()); }, body, counted);
    });
    return operation;
  }

  Gpu gpu_;
  DeviceInfo info_;
  KernelCache cache_;
  CompilerProcess compiler_;
  Lazy<PrimaryContext> context_;
  Lazy<MemoryPool> pool_;
  Lazy<MemoryPool> for_messages_;
  Lazy<Graphs> graphs_;
  EventPool events_;
  std::atomic<int> in_flight_{0};  // in the queues
  Lazy<StagedStream> uploads_;
  Lazy<StagedStream> downloads_;
  Lazy<Queue> device_copies_;
  std::array<Lazy<Queue>, 4> kernels_;
  Lazy<CallThread> issuing_;
};

}  // namespace

std::unique_ptr<Device> make_device(Gpu gpu, DeviceInfo info, const CacheLocation& cache) {
  return std::make_unique<CudaDevice>(std::move(gpu), std::move(info), cache);
}

}  // namespace hetra::detail::cuda
