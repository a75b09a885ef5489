#include "cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/call_thread.hpp"
#include "common/failure.hpp"
#include "common/kernel_cache.hpp"
#include "common/lazy.hpp"
#include "cuda/copy.hpp"
#include "cuda/lane.hpp"
#include "cuda/memory_pool.hpp"
#include "cuda/program.hpp"
#include "cuda/staging.hpp"
#include "cuda/timeline.hpp"

namespace hetra::detail::cuda {
namespace {

// The context that the runtime API uses too, so variants can call that and its libraries.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_(device) {
    check(driver().cuDevicePrimaryCtxRetain(&handle_, device_), "cuDevicePrimaryCtxRetain");
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() { driver().cuDevicePrimaryCtxRelease(device_); }

  CUcontext handle() const { return handle_; }

 private:
  CUdevice device_;
  CUcontext handle_ = nullptr;
};

// In both, the lane comes last so that its thread ends before what it uses is destroyed.
struct TimedLane {
  TimedLane(const Gpu& gpu, CUcontext context) : lane(gpu, context) {}
  Timeline timeline;
  Lane lane;
};

struct StagedLane {
  StagedLane(const Gpu& gpu, CUcontext context) : lane(gpu, context) {}
  Lazy<Staging> staging;
  Lane lane;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(Gpu gpu, DeviceInfo info, const std::filesystem::path& cache_dir)
      : gpu_(std::move(gpu)), info_(std::move(info)), cache_(cache_dir) {}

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

  bool reaches(const Device& peer) const override {
    const auto* other = dynamic_cast<const CudaDevice*>(&peer);
    return other == this ||
           (other != nullptr && std::ranges::count(gpu_.peers, other->gpu_.device) != 0);
  }

  void copy(const Copy& copy, Done done) override {
    try {
      if (copy.from.memory == nullptr) {
        stage(uploads_, &Staging::upload, copy, done);
      } else if (copy.to.memory == nullptr) {
        stage(downloads_, &Staging::download, copy, done);
      } else {
        copy_directly(copy, done);
      }
    } catch (...) {
      done(failure(std::current_exception()));
    }
  }

  std::unique_ptr<Program> compile(const Work& work, Specialisation specialisation) override {
    if (work.cuda) return nullptr;
    if (work.portable == nullptr) {
      throw DeviceError(fmt::format("'{}' has no variant for {}", work.name, info_.id()));
    }
    const ContextScope scope(context());
    auto program = std::make_unique<CudaProgram>(gpu_, target_of(info_), context(), cache_, work,
                                                 specialisation);
    if (program->workspace_bytes() == 0) return program;
    auto workspace = allocate(program->workspace_bytes());
    if (!workspace) {
      throw DeviceError(
          fmt::format("{} has no room for the worklist of '{}'", info_.id(), work.name));
    }
    program->set_workspace(std::move(workspace));
    return program;
  }

  // Generated code is enqueued at once, so that the GPU starts while the lane's thread is waking.
  // But it must not get between the events of a variant.
  void launch(Launch launch, Done done) override {
    CallThread& variants = variants_.get(gpu_.host_cores);
    if (launch.program != nullptr && variants.is_idle()) return issue(launch, done);
    variants.post(
        [this, launch = std::move(launch), done = std::move(done)] { issue(launch, done); });
  }

 private:
  CUcontext context() { return context_.get(gpu_.device).handle(); }

  // The host's part of the work is most of its time, so the host's clock measures it.
  void stage(Lazy<StagedLane>& lazy, void (Staging::*transfer)(const Copy&), const Copy& copy,
             const Done& done) {
    StagedLane& staged = lazy.get(gpu_, context());
    const auto job = [this, &staged, transfer, copy] {
      Staging& staging = staged.staging.get(gpu_, context(), staged.lane.stream());
      const double start = host_seconds();
      (staging.*transfer)(copy);
      return Outcome{nullptr, start, host_seconds()};
    };
    staged.lane.post(job, done);
  }

  void copy_directly(const Copy& copy, const Done& done) {
    TimedLane& copies = device_copies_.get(gpu_, context());
    const auto job = [this, &copies, copy] {
      MemoryPool& source = memory_of(copy.from).pool();
      if (source.context() != context()) source.share_with(gpu_.device);
      Interval interval(context(), copies.lane.stream());
      enqueue_copy(gpu_, interval.stream, copy);
      interval.close();
      return copies.timeline.finish(interval);
    };
    copies.lane.post(job, done);
  }

  void issue(const Launch& launch, const Done& done) {
    try {
      TimedLane& kernels = kernels_.get(gpu_, context());
      kernels.lane.post(enqueue(kernels, launch), done);
    } catch (...) {
      done(failure(std::current_exception()));
    }
  }

  Lane::Job enqueue(TimedLane& kernels, const Launch& launch) {
    const ContextScope scope(context());
    const auto interval = std::make_shared<Interval>(context(), kernels.lane.stream());
    double in_variant = 0;
    try {
      if (launch.program != nullptr) {
        static_cast<const CudaProgram*>(launch.program)->enqueue(interval->stream, launch);
      } else {
        const ContextScope disposable(context());  // the variant may call cudaSetDevice
        launch.work->cuda(interval->stream, launch.chunk, launch.views);
        in_variant = host_seconds() - interval->issued;
      }
      interval->close();
    } catch (...) {
      // The lane reports it once all that is already on the stream has ended.
      return [error = std::current_exception()]() -> Outcome { std::rethrow_exception(error); };
    }
    return [&kernels, interval, in_variant] {
      Outcome outcome = kernels.timeline.finish(*interval);
      outcome.in_variant = in_variant;
      return outcome;
    };
  }

  Gpu gpu_;
  DeviceInfo info_;
  KernelCache cache_;
  Lazy<PrimaryContext> context_;
  Lazy<MemoryPool> pool_;
  Lazy<StagedLane> uploads_;
  Lazy<StagedLane> downloads_;
  Lazy<TimedLane> device_copies_;
  Lazy<TimedLane> kernels_;
  Lazy<CallThread> variants_;
};

}  // namespace

std::unique_ptr<Device> make_device(Gpu gpu, DeviceInfo info,
                                    const std::filesystem::path& cache_dir) {
  return std::make_unique<CudaDevice>(std::move(gpu), std::move(info), cache_dir);
}

}  // namespace hetra::detail::cuda
