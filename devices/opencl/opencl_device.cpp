#include "opencl/opencl_device.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "common/call_thread.hpp"
#include "common/copy_shape.hpp"
#include "common/failure.hpp"
#include "common/lazy.hpp"
#include "opencl/buffer_guard.hpp"
#include "opencl/completions.hpp"
#include "opencl/program.hpp"
#include "opencl/program_builder.hpp"

namespace hetra::detail::opencl {
namespace {

class OpenClMemory final : public Memory {
 public:
  OpenClMemory(Device& device, Owned<cl_mem> buffer, std::size_t bytes,
               std::atomic<std::size_t>& allocated)
      : device_(device), buffer_(std::move(buffer)), bytes_(bytes), allocated_(allocated) {
    allocated_ += bytes_;
  }
  ~OpenClMemory() override { allocated_ -= bytes_; }

  Device& device() const override { return device_; }
  void* handle() const override { return buffer_.get(); }

 private:
  Device& device_;
  Owned<cl_mem> buffer_;
  std::size_t bytes_;
  std::atomic<std::size_t>& allocated_;
};

cl_mem buffer_of(const Place& place) { return static_cast<cl_mem>(place.memory->handle()); }

Owned<cl_event> enqueue_plain(cl_command_queue queue, const Copy& copy) {
  const auto& [from, to, bytes, rows, planes] = copy;
  cl_event event = nullptr;
  if (from.memory == nullptr) {
    check(api().clEnqueueWriteBuffer(queue, buffer_of(to), CL_FALSE, to.offset, bytes,
                                     from.host + from.offset, 0, nullptr, &event),
          "clEnqueueWriteBuffer");
  } else if (to.memory == nullptr) {
    check(api().clEnqueueReadBuffer(queue, buffer_of(from), CL_FALSE, from.offset, bytes,
                                    to.host + to.offset, 0, nullptr, &event),
          "clEnqueueReadBuffer");
  } else {
    check(api().clEnqueueCopyBuffer(queue, buffer_of(from), buffer_of(to), from.offset, to.offset,
                                    bytes, 0, nullptr, &event),
          "clEnqueueCopyBuffer");
  }
  return Owned<cl_event>(event);
}

// In bytes, rows and planes. On the host the offset goes into the pointer.
std::array<std::size_t, 3> origin_of(const Place& place, std::size_t planes) {
  if (place.memory == nullptr) return {0, 0, 0};
  const std::size_t plane = planes == 1 ? 0 : place.offset / place.plane_pitch;
  const std::size_t rest = place.offset - plane * place.plane_pitch;
  return {rest % place.row_pitch, rest / place.row_pitch, plane};
}

Owned<cl_event> enqueue_rect(cl_command_queue queue, const Copy& copy) {
  const auto& [from, to, row_bytes, rows, planes] = copy;
  const std::array region{row_bytes, rows, planes};
  const auto source = origin_of(from, planes);
  const auto target = origin_of(to, planes);
  cl_event event = nullptr;
  if (from.memory == nullptr) {
    check(api().clEnqueueWriteBufferRect(queue, buffer_of(to), CL_FALSE, target.data(),
                                         source.data(), region.data(), to.row_pitch, to.plane_pitch,
                                         from.row_pitch, from.plane_pitch, from.host + from.offset,
                                         0, nullptr, &event),
          "clEnqueueWriteBufferRect");
  } else if (to.memory == nullptr) {
    check(api().clEnqueueReadBufferRect(queue, buffer_of(from), CL_FALSE, source.data(),
                                        target.data(), region.data(), from.row_pitch,
                                        from.plane_pitch, to.row_pitch, to.plane_pitch,
                                        to.host + to.offset, 0, nullptr, &event),
          "clEnqueueReadBufferRect");
  } else {
    check(api().clEnqueueCopyBufferRect(
              queue, buffer_of(from), buffer_of(to), source.data(), target.data(), region.data(),
              from.row_pitch, from.plane_pitch, to.row_pitch, to.plane_pitch, 0, nullptr, &event),
          "clEnqueueCopyBufferRect");
  }
  return Owned<cl_event>(event);
}

Owned<cl_event> enqueue_marker(cl_command_queue queue) {
  cl_event event = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event),
        "clEnqueueMarkerWithWaitList");
  return Owned<cl_event>(event);
}

// All that the device makes on first use.
struct Context {
  Context(cl_device_id id, const DeviceInfo& info, const KernelCache& cache,
          const std::optional<cpu_set_t>& cores)
      : handle(make_context(id)),
        builder(handle.get(), id, cache),
        completions(info.runs_on_host),
        issuer(cores) {
    for (auto& queue : queues) queue = make_queue(id);
  }

  Owned<cl_command_queue> make_queue(cl_device_id id) const {
    return create("clCreateCommandQueue", api().clCreateCommandQueue, handle.get(), id,
                  cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE});
  }

  Owned<cl_context> handle;
  std::array<Owned<cl_command_queue>, 2 + kernel_queue_count> queues;  // by Queue
  ProgramBuilder builder;
  BufferGuard guard;
  std::mutex enqueuing_launch;  // keeps its commands together, and its kernel's arguments its own
  Completions completions;
  // For variants, which may compile for seconds, and for operations that have had to wait.
  CallThread issuer;
};

std::vector<BufferGuard::Use> uses_of(const Copy& copy) {
  std::vector<BufferGuard::Use> uses;
  if (copy.from.memory != nullptr) uses.push_back({buffer_of(copy.from), false});
  if (copy.to.memory != nullptr) uses.push_back({buffer_of(copy.to), true});
  return uses;
}

std::vector<BufferGuard::Use> uses_of(const Launch& launch) {
  std::vector<BufferGuard::Use> uses;
  for (std::size_t i = 0; i < launch.views.size(); ++i) {
    if (launch.views[i].memory == nullptr) continue;
    uses.push_back({static_cast<cl_mem>(launch.views[i].memory),
                    launch.only_reads.empty() || !launch.only_reads[i]});
  }
  return uses;
}

void enqueue_launch(cl_command_queue queue, const Launch& launch, Operation& operation) {
  if (launch.program != nullptr) {
    return static_cast<const OpenClProgram*>(launch.program)->enqueue(queue, launch, operation);
  }
  operation.opening = enqueue_marker(queue);
  const double called = host_seconds();
  try {
    launch.call->opencl(queue, launch.chunk, launch.views);
  } catch (...) {
    // What it enqueued before it threw still uses the buffers, so that has to end first.
    operation.error = std::current_exception();
  }
  operation.in_variant = host_seconds() - called;
  operation.closing = enqueue_marker(queue);
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id id, DeviceInfo info, const CacheLocation& cache)
      : id_(id), info_(std::move(info)), cache_(cache) {}

  const DeviceInfo& info() const override { return info_; }
  std::optional<CodeTarget> target() const override { return target_of(id_, info_); }

  // With cl_khr_device_uuid, a card has the UUID that it has under CUDA.
  std::string card() const override {
    constexpr cl_device_info uuid_property = 0x106A;
    std::string uuid(16, '\0');
    const cl_int status =
        api().clGetDeviceInfo(id_, uuid_property, uuid.size(), uuid.data(), nullptr);
    return status == CL_SUCCESS ? uuid : info_.id();
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    // Most drivers commit memory at its first use, too late to evict for it, so count it here.
    if (bytes > info_.largest_allocation || allocated_ + bytes > info_.memory) return nullptr;
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> buffer(api().clCreateBuffer(context().handle.get(), CL_MEM_READ_WRITE,
                                              std::max<std::size_t>(bytes, 1), nullptr, &status));
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
        status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE) {
      return nullptr;
    }
    check(status, "clCreateBuffer");
    return std::make_unique<OpenClMemory>(*this, std::move(buffer), bytes, allocated_);
  }

  bool reaches(const Device& peer) const override { return &peer == this; }

  int kernel_queues() const override { return kernel_queue_count; }

  // Kernels that depend on each other share a buffer, so BufferGuard joins their queues.
  bool can_wait_for(const Device& producer, Follower follower) const override {
    return &producer == this && follower == Follower::launch;
  }

  EventPointer copy(const Copy& copy, Order /*order*/, Done done) override {
    const auto enqueue = [shape = collapsed(copy)](cl_command_queue on, Operation& operation) {
      operation.closing = shape.rows == 1 ? enqueue_plain(on, shape) : enqueue_rect(on, shape);
    };
    submit(copy.to.memory == nullptr ? Queue::downloads : Queue::uploads, uses_of(copy), false,
           enqueue, std::move(done));
    return nullptr;
  }

  std::unique_ptr<Program> compile(const Call& call, Specialisation specialisation,
                                   std::stop_token stop) override {
    if (call.opencl) return nullptr;
    return make_program(context().builder, info_, call, specialisation, stop);
  }

  // The event only says that the launch is in the queue already, so that no later one can overtake
  // it.
  EventPointer launch(Launch launch, Order order, Done done) override {
    auto uses = uses_of(launch);
    const bool is_variant = launch.program == nullptr;
    auto enqueue = [this, launch = std::move(launch)](cl_command_queue on, Operation& operation) {
      const std::lock_guard lock(context().enqueuing_launch);
      enqueue_launch(on, launch, operation);
    };
    const auto queue = static_cast<Queue>(static_cast<int>(Queue::kernels) + order.queue);
    const bool is_queued =
        submit(queue, std::move(uses), is_variant, std::move(enqueue), std::move(done));
    return is_queued ? std::make_shared<Event>() : nullptr;
  }

 private:
  using Enqueue = std::function<void(cl_command_queue, Operation&)>;

  Context& context() { return context_.get(id_, info_, cache_, cores_); }

  // Returns whether the operation has been enqueued by then.
  bool submit(Queue queue, std::vector<BufferGuard::Use> uses, bool is_variant, Enqueue enqueue,
              Done done) {
    Context* made = nullptr;
    try {
      made = &context();
    } catch (...) {
      done(failure(std::current_exception()));
      return false;
    }
    bool is_queued = false;
    const auto when_free = [made, queue, is_variant, &is_queued, enqueue = std::move(enqueue),
                            done = std::move(done)](BufferGuard::Ticket ticket, bool has_waited) {
      const Done release = [made, ticket, done](const Outcome& outcome) {
        made->guard.release(ticket);
        done(outcome);
      };
      // The caller is a driver's callback if it has waited, and may not block in either case.
      if (has_waited || is_variant || (queue >= Queue::kernels && !made->issuer.is_idle())) {
        made->issuer.post([=] { issue(*made, ticket, enqueue, release); });
      } else {
        is_queued = issue(*made, ticket, enqueue, release);  // it is still inside claim()
      }
    };
    made->guard.claim({queue, std::move(uses), when_free});
    return is_queued;
  }

  static bool issue(Context& made, BufferGuard::Ticket ticket, const Enqueue& enqueue,
                    const Done& done) {
    cl_command_queue queue = made.queues[static_cast<std::size_t>(ticket->queue)].get();
    Operation operation{.issued = host_seconds(), .done = done};
    try {
      for (const SharedEvent& earlier : std::exchange(ticket->after, {})) {
        cl_event event = earlier.get();
        check(api().clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr),
              "clEnqueueBarrierWithWaitList");
      }
      enqueue(queue, operation);
      if (ticket->queue >= Queue::kernels) made.guard.note_event(ticket, operation.closing.get());
      made.completions.watch(queue, operation);
      return true;
    } catch (...) {
      if (operation.opening || operation.closing) api().clFinish(queue);
      done(failure(std::current_exception()));
      return false;
    }
  }

  cl_device_id id_;
  DeviceInfo info_;
  KernelCache cache_;
  std::optional<cpu_set_t> cores_ = allowed_cores();
  std::atomic<std::size_t> allocated_ = 0;
  Lazy<Context> context_;
};

}  // namespace

std::unique_ptr<Device> make_device(cl_device_id id, DeviceInfo info, const CacheLocation& cache) {
  return std::make_unique<OpenClDevice>(id, std::move(info), cache);
}

}  // namespace hetra::detail::opencl
