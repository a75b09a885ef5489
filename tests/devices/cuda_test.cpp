// The CUDA back end's host logic, against the double of the driver.
#include <algorithm>
#include <codegen/codegen.hpp>
#include <future>
#include <set>

#include "cuda/discover.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "devices/cuda_double/fresh_machine.hpp"
#include "devices/harness.hpp"
#include "devices/saxpy.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

using namespace hetra;
using namespace hetra::detail;
using namespace hetra::test;

namespace {

constexpr std::size_t mebibyte = 1 << 20;

Devices gpus(const std::filesystem::path& cache_dir = {}) {
  return discover_cuda({cache_dir}).devices;
}

Call variant(const std::function<void(CUstream)>& function) {
  return {
      .cuda = [=](CUstream stream, const Box3&, std::span<const RawView>) { function(stream); }};
}

Pending start(Device& device, const Call& call) {
  return test::start(device, {&call, nullptr, range(0, 1)});
}

Launch saxpy_launch(const Call& call, const Program* program, const Memory& x, const Memory& y) {
  return {&call, program, range(3, 1000), {{}, view_of(x, {1, 1, 1000}), view_of(y, {1, 1, 1000})}};
}

// Takes the even columns of 3 planes of 4 rows through both GPUs, and back to the host.
void strided_round_trip(Device& first, Device& second) {
  Words host = pattern(30, 1);
  Words back(30);
  const auto a = allocate(first, 240);
  const auto b = allocate(first, 240);
  const auto c = allocate(second, 240);
  const auto move = [](Device& device, Place from, Place to) {
    for (Place* end : {&from, &to}) {
      end->row_pitch = 8;
      end->plane_pitch = 40;
    }
    test::start(device, {from, to, 4, 4, 3}).wait();
  };
  move(first, {.host = reinterpret_cast<std::byte*>(host.data())}, {a.get()});
  move(first, {a.get()}, {b.get()});
  move(second, {b.get()}, {c.get()});
  move(second, {c.get()}, {.host = reinterpret_cast<std::byte*>(back.data())});
  for (std::size_t i = 0; i < host.size(); ++i) host[i] *= i % 2 == 0 && i % 10 != 8 ? 1 : 0;
  CHECK(back == host);
}

// Makes every kind of call. Throws DeviceError, or gives the right results.
void use_everything(const std::filesystem::path& cache_dir) {
  const Discovery found = discover_cuda({cache_dir});
  if (found.devices.empty()) throw DeviceError(found.absence);
  Device& first = *found.devices[0];
  Device& second = *found.devices[1];
  strided_round_trip(first, second);

  const Words words = pattern(mebibyte / 2, 1);
  const auto x = upload(first, words);
  const auto y = allocate(first, 2 * mebibyte);
  const auto z = allocate(second, 2 * mebibyte);
  const Call call = saxpy_work(2);
  const auto program = first.compile(call, {});
  test::start(first, saxpy_launch(call, program.get(), *x, *y)).wait();
  test::start(first, Copy{{x.get()}, {y.get()}, 2 * mebibyte}).wait();
  test::start(second, Copy{{y.get()}, {z.get()}, 2 * mebibyte}).wait();
  const Words back = download(*z, words.size());
  CHECK(first_difference(back, words) == -1);
}

}  // namespace

TEST_CASE("discovery lists every GPU and makes no context", "[.][cuda_double]") {
  const FreshMachine machine({.gpus = 3});
  const auto devices = gpus();
  REQUIRE(devices.size() == 3);
  CHECK(devices[2]->info().id() == "cuda:2");
  CHECK(devices[2]->info().name == "CUDA test double");
  CHECK(machine->calls("cuDevicePrimaryCtxRetain") == 0);
}

TEST_CASE("discovery says why there is no GPU", "[.][cuda_double]") {
  const auto absence = [] { return discover_cuda({}).absence; };
  const FreshMachine machine({.gpus = 0});
  CHECK_THAT(absence(), test::contains("finds no GPU"));
  machine->reset({.driver_version = 11'080});
  CHECK_THAT(absence(), test::contains("too old: it supports CUDA 11.8"));
  machine->reset({});
  machine->fail_call("cuDriverGetVersion", CudaDouble::stub_library);
  CHECK_THAT(absence(), test::contains("is a stub"));
  machine->fail_call("cuInit");
  CHECK_THAT(absence(), test::contains("CUDA_ERROR_UNKNOWN"));
}

TEST_CASE("discovery says that there is no NVIDIA driver", "[.][no_driver]") {
  const Discovery found = discover_cuda({});
  CHECK(found.devices.empty());
  CHECK_THAT(found.absence, test::contains("no NVIDIA driver"));
}

TEST_CASE("a GPU reaches a peer only if the driver says so", "[.][cuda_double]") {
  const bool peer_access = GENERATE(false, true);
  const FreshMachine machine({.peer_access = peer_access});
  const auto devices = gpus();
  CHECK(devices[0]->reaches(*devices[1]) == peer_access);
  if (!peer_access) return;
  for (int i = 0; i < 2; ++i) strided_round_trip(*devices[0], *devices[1]);
  CHECK(machine->calls("cuMemcpy3DPeerAsync") == 2);
  CHECK(machine->calls("cuMemPoolSetAccess") == 1);
}

TEST_CASE("a box whose pitch is over the limit goes row by row", "[.][cuda_double]") {
  const FreshMachine machine({.largest_pitch = 7});
  const auto devices = gpus();
  strided_round_trip(*devices[0], *devices[1]);
  CHECK(machine->calls("cuMemcpyPeerAsync") == 12);
}

TEST_CASE("a box that the driver refuses goes plane by plane", "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  machine->fail_call("cuMemcpy3DPeerAsync", CudaDouble::invalid_value);
  strided_round_trip(*devices[0], *devices[1]);
  CHECK(machine->calls("cuMemcpy3DPeerAsync") == 1 + 3);
}

TEST_CASE("a large copy is staged through bounded pinned memory", "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  const Words words = pattern(5 * mebibyte, 1);
  CHECK(first_difference(download(*upload(*devices[0], words), words.size()), words) == -1);
  CHECK(machine->pinned_bytes() == 8 * mebibyte);
}

TEST_CASE("memory that the program has pinned is copied directly", "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  const Words words = pattern(mebibyte, 1);
  const auto memory = upload(*devices[0], words);
  CUcontext context = nullptr;
  cuda::driver().cuDevicePrimaryCtxRetain(&context, 0);
  {
    const cuda::ContextScope scope(context);
    void* pinned = nullptr;
    cuda::driver().cuMemHostAlloc(&pinned, 4 * mebibyte, 0);
    const Place host{.host = static_cast<std::byte*>(pinned)};
    test::start(*devices[0], Copy{{memory.get()}, host, 4 * mebibyte}).wait();
    CHECK(std::memcmp(pinned, words.data(), 4 * mebibyte) == 0);
    CHECK(machine->calls("cuMemcpyDtoHAsync") == 1);
    cuda::driver().cuMemFreeHost(pinned);
  }
  cuda::driver().cuDevicePrimaryCtxRelease(0);
}

TEST_CASE("the pool is trimmed before memory is said to have run out", "[.][cuda_double]") {
  const FreshMachine machine({.memory = 64 * mebibyte});
  const auto devices = gpus();
  for (int i = 0; i < 2; ++i) CHECK(devices[0]->allocate(40 * mebibyte) != nullptr);
  CHECK(machine->calls("cuMemPoolTrimTo") == 0);
  const auto held = devices[0]->allocate(41 * mebibyte);
  CHECK(held != nullptr);
  CHECK(machine->calls("cuMemPoolTrimTo") == 1);
  CHECK(devices[0]->allocate(40 * mebibyte) == nullptr);
}

TEST_CASE("an allocation leaves room for code, whatever other processes take", "[.][cuda_double]") {
  const FreshMachine machine({.pools = GENERATE(true, false),
                              .memory = 64 * mebibyte,
                              .memory_of_others = 40 * mebibyte,
                              .library_memory = mebibyte});
  const auto devices = gpus();
  CHECK(devices[0]->allocate(24 * mebibyte) == nullptr);
  const auto held = devices[0]->allocate(20 * mebibyte);
  CHECK(held != nullptr);
  CHECK(devices[0]->compile(saxpy_work(1), {}) != nullptr);
}

TEST_CASE("a sequence keeps a few graphs however many buffers it meets", "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  const auto program = devices[0]->compile(saxpy_work(1), {});
  const Words x = pattern(1000, 1);
  const auto input = upload(*devices[0], x);
  std::vector<std::unique_ptr<Memory>> outputs(GENERATE(2, 10));
  for (auto& output : outputs) output = upload(*devices[0], Words(1000));
  std::uint32_t sum = 0;
  for (std::uint32_t step = 0; step < 50; ++step) {
    const Call call = saxpy_work(step);
    const Launch launch =
        saxpy_launch(call, program.get(), *input, *outputs[step % outputs.size()]);
    const Pending replayed;
    devices[0]->replay({launch, launch}, {}, replayed.done());
    replayed.wait();
    if (step % outputs.size() == 0) sum += 2 * step * x[500];
  }
  CHECK(download(*outputs[0], 1000)[500] == sum);
  const int forms = outputs.size() == 2 ? 2 : 4;
  CHECK(machine->calls("cuGraphInstantiateWithFlags") == forms);
  CHECK(machine->calls("cuGraphLaunch") == 50 - forms);
}

TEST_CASE("a GPU without pools gets plain allocations", "[.][cuda_double]") {
  const FreshMachine machine({.pools = false});
  const auto devices = gpus();
  strided_round_trip(*devices[0], *devices[1]);
  CHECK(machine->calls("cuMemFree") == 3);
  machine->fail_call("cuMemAlloc", CudaDouble::out_of_memory);
  CHECK(devices[0]->allocate(1) == nullptr);
}

TEST_CASE("a variant gets its GPU's context, and the caller keeps its own", "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  const auto set_current =
      cuda::driver().library.function<decltype(&cuCtxSetCurrent)>("cuCtxSetCurrent");
  CUcontext own = nullptr;
  cuda::driver().cuDevicePrimaryCtxRetain(&own, 0);
  set_current(own);
  const Call call = variant([&](CUstream) {
    CHECK(machine->current_gpu() == 1);
    set_current(own);
  });
  CHECK(start(*devices[1], call).error().empty());
  CHECK(download(*upload(*devices[1], pattern(9, 1)), 9) == pattern(9, 1));
  CHECK(machine->current_gpu() == 0);
  set_current(nullptr);
  cuda::driver().cuDevicePrimaryCtxRelease(0);
}

TEST_CASE("CUDA copies pass a running kernel, and nothing polls for its end", "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  std::promise<void> running;
  std::promise<void> release;
  const Call call = variant([&](CUstream stream) {
    machine->enqueue(stream, [&] {
      running.set_value();
      release.get_future().wait();
    });
  });
  const Pending launch = start(*devices[0], call);
  running.get_future().wait();  // the double runs it only under a blocking wait
  CHECK(download(*upload(*devices[0], pattern(9, 1)), 9) == pattern(9, 1));
  CHECK_FALSE(launch.ended());
  release.set_value();
  CHECK(launch.error().empty());
}

TEST_CASE("a generated kernel is launched as the code generator asks", "[.][cuda_double]") {
  const int architecture = GENERATE(90, 990);  // NVRTC has never heard of the second
  const FreshMachine machine({.architecture = architecture});
  const auto devices = gpus();
  const auto x = allocate(*devices[1], 4000);
  const auto y = allocate(*devices[1], 4000);
  const Call call = saxpy_work(77);
  const auto program = devices[1]->compile(call, {});
  const Launch launch = saxpy_launch(call, program.get(), *x, *y);
  test::start(*devices[1], launch).wait();

  const auto source = codegen::emit(*call.portable, {DeviceKind::cuda}, {});
  const auto grid = codegen::make_calls(source, launch).front();
  const auto seen = machine->launches().at(0);
  CHECK(seen.gpu == 1);
  CHECK(seen.entry == source.entry);
  CHECK(seen.from_ptx == (architecture == 990));
  CHECK(seen.grid == grid.groups);
  CHECK(seen.block == codegen::GridSize{source.layout.group, 1, 1});
  REQUIRE(seen.parameters.size() == grid.parameters.size());
  for (std::size_t i = 0; const auto& given : grid.parameters) {
    const auto bytes = given.is_memory ? std::as_bytes(std::span(&given.memory, 1))
                                       : std::span(given.value.data(), given.size);
    CHECK(std::ranges::equal(seen.parameters[i++], bytes));
  }
}

TEST_CASE("NVRTC's failures are explained", "[.][cuda_double]") {
  CHECK_THROWS_WITH(
      cuda::compile_image("broken", "__global__ void f() { undeclared_name = 1; }", 90),
      test::contains("'broken'") && test::contains("undeclared_name"));
  CHECK_THROWS_WITH(cuda::compile_image("old", "", 20), test::contains("compute capability 2.0"));
}

TEST_CASE("a cached image that the driver rejects is compiled again", "[.][cuda_double]") {
  const FreshMachine machine;
  const TemporaryDirectory directory;
  gpus(directory.path())[0]->compile(saxpy_work(1), {});
  machine->fail_call("cuModuleLoadData");
  CHECK(gpus(directory.path())[0]->compile(saxpy_work(1), {}) != nullptr);
  CHECK(machine->calls("cuModuleLoadData") == 3);

  machine->reset({.architecture = 80});
  gpus(directory.path())[0]->compile(saxpy_work(1), {});
  CHECK(cache_entries(directory.path()).size() == 2);
}

TEST_CASE("a fault ends all that is in flight on its GPU, and spares the other",
          "[.][cuda_double]") {
  const FreshMachine machine;
  const auto devices = gpus();
  Words words = pattern(9, 1);
  const auto memory = upload(*devices[0], words);
  const Call call = variant([&](CUstream stream) { machine->enqueue(stream, [] {}); });
  machine->fail_work(0);
  const std::vector pending{start(*devices[0], call), start(*devices[0], call),
                            test::start(*devices[0], download_of(*memory, words))};
  for (const Pending& operation : pending)
    CHECK_THAT(operation.error(), test::contains("ILLEGAL_ADDRESS"));
  CHECK_THAT(start(*devices[0], call).error(), test::contains("ILLEGAL_ADDRESS"));
  CHECK_THROWS_AS(devices[0]->allocate(1), DeviceError);
  CHECK(download(*upload(*devices[1], words), 9) == words);
}

TEST_CASE("a fault in any piece of work is reported", "[.][cuda_double]") {
  const TemporaryDirectory directory;
  const int gpu = GENERATE(0, 1);
  for (int skip = 0; skip < 5; ++skip) {
    const FreshMachine machine;
    machine->fail_work(gpu, skip);
    CHECK_THROWS_WITH(use_everything(directory.path()), test::contains("ILLEGAL_ADDRESS"));
  }
}

TEST_CASE("any one call may fail without a wrong result, a hang or a leak", "[.][cuda_double]") {
  const TemporaryDirectory directory;
  std::vector<std::pair<std::string, int>> calls;
  {
    const FreshMachine machine;
    use_everything(directory.path());
    for (const auto& name : machine->names_called()) calls.emplace_back(name, machine->calls(name));
  }
  // A release that fails can only leak, and each release pushes a context first.
  std::erase_if(calls, [](const auto& call) {
    return std::ranges::any_of(
        std::array{"Destroy", "Free", "Release", "Unload", "Current"},
        [&](const char* part) { return call.first.find(part) != std::string::npos; });
  });
  int reported = 0;
  for (const auto& [name, count] : calls) {
    for (const int skip : std::set{0, count / 3, count / 2, count - 1}) {
      INFO(name << " after " << skip);
      const FreshMachine machine;
      machine->fail_call(name, CudaDouble::unknown_error, skip);
      try {
        use_everything(directory.path());
      } catch (const DeviceError&) {
        ++reported;
      }
    }
  }
  CHECK(reported > 50);
}

TEST_CASE("the double notices broken rules", "[.][cuda_double]") {
  const FreshMachine machine;
  const cuda::Driver& api = cuda::driver();
  const auto violation = [&] { return machine->take_violations().at(0); };
  api.cuInit(0);
  CUcontext context = nullptr;
  api.cuDevicePrimaryCtxRetain(&context, 0);
  CUdeviceptr memory = 0;
  api.cuMemAlloc(&memory, 8);
  CHECK_THAT(violation(), test::contains("a context is current"));
  {
    const cuda::ContextScope scope(context);
    const auto stream = cuda::make_stream(context);
    api.cuMemAlloc(&memory, 8);
    api.cuMemcpyHtoDAsync(memory, "pageable", 8, stream.get());
    CHECK_THAT(violation(), test::contains("pinned"));
    api.cuMemcpyDtoDAsync(memory + 5, memory, 4, stream.get());
    CHECK_THAT(violation(), test::contains("within its allocation"));
    api.cuMemcpyDtoDAsync(memory + 4, memory, 4, stream.get());
    api.cuMemFree(memory);
    CHECK_THAT(violation(), test::contains("while queued work uses it"));
  }
  api.cuDevicePrimaryCtxRelease(0);
  CHECK_THAT(violation(), test::contains("cuMemAlloc made has leaked"));
}
