#include "devices/harness.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>

#include "cpu/cpu_device.hpp"
#ifdef HETRA_TEST_OPENCL
#include "opencl/api.hpp"
#include "opencl/discover.hpp"
#endif
#ifdef HETRA_TEST_CUDA
#include "cuda/discover.hpp"
#include "cuda/driver.hpp"
#endif

namespace hetra::test {

using namespace detail;

namespace {

// Starts a thread for each job, so that the CPU device is tested without the runtime's pool.
class PlainWorkers final : public Workers {
 public:
  int cores() const override { return 3; }
  int current_core() const override { return -1; }
  void push(Job& first) override {
    const std::lock_guard lock(mutex_);
    threads_.emplace_back([&first] {
      for (Job* job = &first; job != nullptr;) job = job->run(*job);
    });
  }

 private:
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

Discovery discover_cpu(const DiscoveryOptions& /*options*/) {
  static PlainWorkers workers;
  Discovery found;
  found.devices.push_back(make_cpu_device(read_topology(), workers));
  return found;
}

struct Backend {
  DeviceKind kind;
  Discovery (*discover)(const DiscoveryOptions&);
};

// The conformance suite runs on whatever these find.
std::vector<Backend> backends() {
  return {
      {DeviceKind::cpu, discover_cpu},
#ifdef HETRA_TEST_OPENCL
      {DeviceKind::opencl, discover_opencl},
#endif
#ifdef HETRA_TEST_CUDA
      {DeviceKind::cuda, discover_cuda},
#endif
  };
}

Devices devices_named(std::string_view kind, const std::filesystem::path& cache_dir) {
  Devices devices;
  std::string absences;
  for (const Backend& backend : backends()) {
    if (!kind.empty() && kind != name_of(backend.kind)) continue;
    Discovery found = backend.discover({cache_dir, /*include_host=*/true, /*host_threads=*/2});
    std::ranges::move(found.devices, std::back_inserter(devices));
    absences += ": " + found.absence;
  }
  if (devices.empty()) {
    std::printf("skipped, as there is no such device%s\n", absences.c_str());
    std::exit(77);
  }
  return devices;
}

[[noreturn]] void give_up(const char* reason) {
  std::fprintf(stderr, "%s\n", reason);
  std::abort();
}

}  // namespace

Devices devices_under_test(const std::filesystem::path& cache_dir) {
  const char* kind = std::getenv("CONFORMANCE_KIND");
  return devices_named(kind == nullptr ? "" : kind, cache_dir);
}

Devices devices_of(DeviceKind kind, const std::filesystem::path& cache_dir) {
  return devices_named(name_of(kind), cache_dir);
}

struct Pending::State {
  std::mutex mutex;
  std::condition_variable ended;
  std::optional<Outcome> outcome;
};

Pending::Pending() : state_(std::make_shared<State>()) {}

Done Pending::done() const {
  return [state = state_](const Outcome& outcome) {
    const std::lock_guard lock(state->mutex);
    if (state->outcome) give_up("an operation ended twice");
    state->outcome = outcome;
    state->ended.notify_all();
  };
}

bool Pending::ended() const {
  const std::lock_guard lock(state_->mutex);
  return state_->outcome.has_value();
}

Outcome Pending::wait() const {
  std::unique_lock lock(state_->mutex);
  if (!state_->ended.wait_for(lock, std::chrono::minutes(2),
                              [&] { return state_->outcome.has_value(); })) {
    give_up("an operation never ended");
  }
  if (state_->outcome->error) std::rethrow_exception(state_->outcome->error);
  return *state_->outcome;
}

std::string Pending::error() const {
  try {
    wait();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

Pending start(Device& device, const Copy& copy) {
  Pending pending;
  device.copy(copy, {}, pending.done());
  return pending;
}

Pending start(Device& device, Launch launch) {
  Pending pending;
  device.launch(std::move(launch), {}, pending.done());
  return pending;
}

std::unique_ptr<Memory> allocate(Device& device, std::size_t bytes) {
  auto memory = device.allocate(bytes);
  if (!memory) throw DeviceError(device.info().id() + " is out of memory");
  return memory;
}

Words pattern(std::size_t count, std::uint32_t seed) {
  Words words(count);
  std::uint32_t* word = words.data();
  for (std::uint32_t i = 0; i < count; ++i) word[i] = i * 2654435761U + seed;
  return words;
}

Index first_difference(const Words& a, const Words& b) {
  return a == b ? -1 : std::ranges::mismatch(a, b).in1 - a.begin();
}

Call copying_work() {
  constexpr std::size_t word = sizeof(std::uint32_t);
  const auto offset = [](const RawView& view, const Box3& chunk) {
    return static_cast<std::size_t>(view.offset + chunk.lo[2]) * word;
  };
  Call call{.name = "copy", .arguments = {words_argument, words_argument}};
  call.cpu = [=](const Box3& chunk, std::span<const RawView> views) {
    const auto at = [&](int i) {
      return static_cast<char*>(views[i].memory) + offset(views[i], chunk);
    };
    std::memcpy(at(1), at(0), chunk.size() * word);
  };
#ifdef HETRA_TEST_OPENCL
  call.opencl = [=](cl_command_queue queue, const Box3& chunk, std::span<const RawView> views) {
    opencl::check(opencl::api().clEnqueueCopyBuffer(
                      queue, static_cast<cl_mem>(views[0].memory),
                      static_cast<cl_mem>(views[1].memory), offset(views[0], chunk),
                      offset(views[1], chunk), chunk.size() * word, 0, nullptr, nullptr),
                  "the variant's copy");
  };
#endif
#ifdef HETRA_TEST_CUDA
  call.cuda = [=](CUstream stream, const Box3& chunk, std::span<const RawView> views) {
    const auto at = [&](int i) {
      return reinterpret_cast<CUdeviceptr>(views[i].memory) + offset(views[i], chunk);
    };
    cuda::check(cuda::driver().cuMemcpyDtoDAsync(at(1), at(0), chunk.size() * word, stream),
                "the variant's copy");
  };
#endif
  return call;
}

std::vector<std::filesystem::path> cache_entries(const std::filesystem::path& cache_dir) {
  std::error_code absent;
  return {std::filesystem::directory_iterator(cache_dir / "kernels", absent), {}};
}

}  // namespace hetra::test
