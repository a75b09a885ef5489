// gpu_transfers: Hetra's copies to and from the first GPU, and its launches, beside plain CUDA.
#include <hetra/hetra.hpp>

#include <cstring>
#include <numeric>

#include "cuda_calls.hpp"
#include "median.hpp"

namespace hetra::bench {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr Index words = Index{1} << 26;
constexpr std::size_t bytes = words * sizeof(Words::value_type);

constexpr Kernel copy_words{"copy_words", [](auto i, auto from, auto to) { to[i] = from[i]; }};
constexpr Kernel increment{"increment", [](auto i, auto counter) { counter[i] += 1; }};

void report_copies(std::string_view code, auto upload, auto download) {
  const double up = median_seconds(3, upload);
  const double down = median_seconds(3, download);
  fmt::print("{:<22}{:>8.1f} GB/s to the GPU{:>8.1f} GB/s back\n", code, 1e-9 * bytes / up,
             1e-9 * bytes / down);
}

void report_latency(std::string_view code, auto round_trip) {
  fmt::print("{:<22}{:>8.1f} us to start and wait for\n", code,
             1e6 * median_seconds(501, round_trip));
}

void measure_cuda() {
  const GpuMemory gpu = gpu_memory(bytes);
  const auto copies = [&](std::string_view code, void* host) {
    const auto copy = [](void* to, const void* from) {
      check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
      check(cudaDeviceSynchronize());  // an upload of pageable memory returns once it is staged
    };
    report_copies(code, [&] { copy(gpu.get(), host); }, [&] { copy(host, gpu.get()); });
  };
  copies("cudaMemcpy, pageable", Words(words).data());

  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes));
  const Owner<void*, cudaFreeHost> owner(pinned);
  std::memset(pinned, 0, bytes);
  copies("cudaMemcpy, pinned", pinned);

  report_latency("cudaMemsetAsync", [&] {
    check(cudaMemsetAsync(gpu.get(), 0, sizeof(int)));
    check(cudaDeviceSynchronize());
  });
}

// wait() hands wrapped memory back, so every repetition moves it again. The times include a kernel
// that copies it within the GPU.
void measure_hetra_copies(Runtime& runtime) {
  Words source(words);
  Words target(words);
  std::iota(source.begin(), source.end(), 1U);
  const auto resident = runtime.buffer<Words::value_type>(words);
  const auto copy = [&](const auto& from, const auto& to) {
    runtime.parallel_for(words, copy_words, in(from), out(to));
    runtime.wait();
  };
  const auto source_buffer = runtime.wrap(source);
  const auto target_buffer = runtime.wrap(target);
  report_copies(
      "Hetra, pageable", [&] { copy(source_buffer, resident); },
      [&] { copy(resident, target_buffer); });
  if (target != source) throw Error("the data came back changed");
}

void measure_hetra_launches(Runtime& runtime) {
  const auto counter = runtime.buffer<int>(1);
  runtime.host_view(out(counter))[0] = 0;
  int launches = 0;
  report_latency("Hetra, a tiny kernel", [&] {
    runtime.parallel_for(1, increment, inout(counter));
    runtime.wait();
    ++launches;
  });
  if (runtime.host_view(in(counter))[0] != launches) throw Error("a launch was lost");
}

}  // namespace
}  // namespace hetra::bench

int main() {
  using namespace hetra::bench;
  return run_on_gpu([] {
    measure_cuda();
    hetra::Config config = hetra::Config::from_environment();
    config.devices = "cuda:0";
    hetra::Runtime runtime(config);
    measure_hetra_copies(runtime);
    measure_hetra_launches(runtime);
    return true;
  });
}
