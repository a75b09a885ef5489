// What only the OpenCL back end does. The conformance suite covers the rest.
#include <sys/stat.h>
#include <sys/wait.h>

#include <cmath>
#include <fstream>
#include <future>

#include "common/kernel_cache.hpp"
#include "devices/harness.hpp"
#include "opencl/api.hpp"
#include "opencl/discover.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

using namespace hetra;
using namespace hetra::detail;
using namespace hetra::test;

namespace {

constexpr std::string_view source = R"(
  __kernel void mark(__global uint* out, uint width, ulong base) {
    const size_t x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = base + 1000 * y + x;
  }
  __kernel __attribute__((reqd_work_group_size(4, 1, 1))) void groups(__global uint* out) {
    out[get_global_id(0)] = get_local_size(0);
  }
  __kernel void scratch(__local uint* shared) { shared[0] = 1; }
  __kernel void divide(__global float* x) {
    const size_t i = get_global_id(0);
    x[i] = sqrt(x[i]) / (i + 3);
  })";

Call source_work(std::string_view entry, std::vector<Argument> arguments, int rank = 1) {
  return {.name = "test",
          .rank = rank,
          .arguments = std::move(arguments),
          .opencl_source = {source, entry}};
}

std::unique_ptr<Device> first_device(const std::filesystem::path& cache_dir = {}) {
  return std::move(devices_of(DeviceKind::opencl, cache_dir).front());
}

// Every buffer argument is `memory`.
std::string error_of(Memory& memory, const Call& call, const Box3& chunk) {
  const auto program = memory.device().compile(call, {});
  const std::vector<RawView> views(call.arguments.size(), {memory.handle()});
  return start(memory.device(), {&call, program.get(), chunk, views}).error();
}

// A variant that holds up the kernel queue until it is opened.
class Gate {
 public:
  Gate() {
    call_.opencl = [this](cl_command_queue queue, const Box3&, std::span<const RawView>) {
      const auto context =
          opencl::query<cl_context>(calls_.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
      event_ = opencl::create("clCreateUserEvent", calls_.clCreateUserEvent, context);
      // PoCL 3.1 frees a failed command that others still point at, so finish those and hold this.
      opencl::api().clFinish(queue);
      cl_event event = event_.get();
      cl_event marker = nullptr;
      opencl::check(opencl::api().clEnqueueMarkerWithWaitList(queue, 1, &event, &marker),
                    "the gate");
      marker_.reset(marker);
      closed_.set_value();
    };
  }

  Pending close(Device& device, std::vector<RawView> views = {},
                std::vector<bool> only_reads = {}) {
    const Pending launch = start(device, Launch{.call = &call_,
                                                .chunk = range(0, 1),
                                                .views = std::move(views),
                                                .only_reads = std::move(only_reads)});
    closed_.get_future().wait();
    return launch;
  }
  void open(cl_int status) { calls_.clSetUserEventStatus(event_.get(), status); }

 private:
  struct Calls {
    SharedLibrary library = opencl::api().library;
    HETRA_DRIVER_FUNCTION(clCreateUserEvent);
    HETRA_DRIVER_FUNCTION(clGetCommandQueueInfo);
    HETRA_DRIVER_FUNCTION(clSetUserEventStatus);
  };

  Calls calls_;
  Call call_;
  std::promise<void> closed_;
  opencl::Owned<cl_event> event_;
  opencl::Owned<cl_event> marker_;
};

}  // namespace

TEST_CASE("the host's CPU is an OpenCL device only on request, and comes last", "[opencl]") {
  const auto all = devices_of(DeviceKind::opencl);
  const Discovery others = discover_opencl({});
  for (std::size_t i = 0; i < all.size(); ++i) {
    CHECK(all[i]->info().index == static_cast<int>(i));
    CHECK(all[i]->info().runs_on_host == (i >= others.devices.size()));
  }
  if (others.devices.empty()) CHECK_THAT(others.absence, test::contains("host's CPU"));
}

TEST_CASE("an existing kernel sees its chunk, with the last index as dimension 0", "[opencl]") {
  const auto device = first_device();
  const auto memory = upload(*device, Words(12));
  const Call call = source_work("mark", {words_argument, scalar(4U), scalar(std::uint64_t{7})}, 2);
  CHECK(error_of(*memory, call, {{0, 1, 2}, {1, 3, 4}}).empty());
  CHECK(download(*memory, 12) == Words{0, 0, 0, 0, 0, 0, 1009, 1010, 0, 0, 2009, 2010});
}

TEST_CASE("an existing kernel gets the work-group size that it needs", "[opencl]") {
  const auto device = first_device();
  const auto memory = upload(*device, Words(9));
  Call call = source_work("groups", {words_argument});
  SECTION("declared in the source only") {}
  SECTION("given with it too") { call.opencl_source.group = {1, 1, 4}; }
  CHECK(error_of(*memory, call, range(0, 8)).empty());
  CHECK(download(*memory, 9) == Words{4, 4, 4, 4, 4, 4, 4, 4, 0});
  CHECK_THAT(error_of(*memory, call, range(0, 9)),
             test::contains("of 4, which do not divide a range of 9"));
}

TEST_CASE("wrong arguments are explained, also for a kernel from the cache", "[opencl]") {
  const TemporaryDirectory directory;
  const auto device = first_device(directory.path());
  const auto memory = upload(*device, Words(1));
  const auto error = [&](std::string_view entry, std::vector<Argument> arguments) {
    return error_of(*memory, source_work(entry, std::move(arguments)), range(0, 1));
  };
  const Argument wide = scalar(std::uint64_t{1});
  CHECK_THAT(error("mark", {words_argument}),
             test::contains("takes 3 arguments, but 'test' passes 1"));
  CHECK_THAT(error("mark", {wide, scalar(1U), wide}),
             test::contains("takes a buffer as argument 1"));
  CHECK_THAT(error("mark", {words_argument, scalar(1U), words_argument}),
             test::contains("takes a scalar as argument 3"));
  CHECK_THAT(error("mark", {words_argument, wide, wide}),
             test::contains("scalar of 8 bytes as argument 2"));
  CHECK_THAT(error("mark", {words_argument, {ArgumentKind::scalar, 24}, wide}),
             test::contains("given 24 bytes"));
  CHECK_THAT(error("scratch", {words_argument}), test::contains("__local"));
  CHECK(error("mark", {words_argument, scalar(1U), wide}).empty());
}

TEST_CASE("a kernel that does not build gives the compiler's log", "[opencl]") {
  const auto device = first_device();
  Call call = source_work("absent", {});
  CHECK_THROWS_WITH(device->compile(call, {}), test::contains("has no kernel 'absent'"));
  call.opencl_source = {"__kernel void broken() { undeclared_name = 1; }", "broken"};
  CHECK_THROWS_WITH(device->compile(call, {}), test::contains("undeclared_name"));
}

TEST_CASE("a compiler that never finishes is abandoned", "[opencl]") {
  const TemporaryDirectory directory;
  const std::string pipe = directory.path() / "endless.h";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const std::string text = "#include \"" + pipe + "\"\n";
  const auto device = first_device();
  Call call = source_work("absent", {});
  call.opencl_source = {text, "absent"};
  const std::stop_source stop;
  auto compiling =
      std::async(std::launch::async, [&] { return device->compile(call, {}, stop.get_token()); });
  // This returns once the compiler has opened the other end, where it then waits for text.
  const std::ofstream writer(pipe);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);  // the program has no child
  stop.request_stop();
  CHECK_THROWS_WITH(compiling.get(), "the compilation was abandoned");

  const std::stop_source running;
  call.opencl_source = {"__kernel void broken() { undeclared_name = 1; }", "broken"};
  CHECK_THROWS_WITH(device->compile(call, {}, running.get_token()),
                    test::contains("undeclared_name"));
}

TEST_CASE("float division and square roots are correctly rounded", "[opencl]") {
  const auto device = first_device();
  std::vector<float> values(256);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i) + 0.1F;
  const auto memory = upload(*device, values);
  CHECK(error_of(*memory, source_work("divide", {words_argument}), range(0, 256)).empty());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::sqrt(values[i]) / static_cast<float>(i + 3);
  CHECK(download<float>(*memory, values.size()) == values);
}

TEST_CASE("a cached binary that the driver rejects is compiled again", "[opencl]") {
  const TemporaryDirectory directory;
  const auto device = first_device(directory.path());
  const auto memory = upload(*device, Words(4));
  const Call call = source_work("groups", {words_argument});
  device->compile(call, {});

  std::ifstream entry(cache_entries(directory.path()).at(0));
  std::string header;
  std::getline(entry, header);
  std::string key(std::stoul(header.substr(std::strlen("hetra-kernel 1 ")), nullptr, 16), '\0');
  entry.read(key.data(), static_cast<std::streamsize>(key.size()));
  const KernelCache cache(directory.path());
  REQUIRE(cache.load(key));
  const std::string foreign = "b\nnot a program for any device at all";
  cache.store(key, foreign);

  CHECK(error_of(*memory, call, range(0, 4)).empty());
  CHECK(download(*memory, 4) == Words{4, 4, 4, 4});
  CHECK(cache.load(key).value().size() > foreign.size());
}

TEST_CASE("a source that includes a file is not cached", "[opencl]") {
  const TemporaryDirectory directory;
  const auto device = first_device(directory.path());
  const auto memory = upload(*device, Words(1));
  const auto header = directory.path() / "value.h";
  const std::string text =
      "#include \"" + header.string() + "\"\n__kernel void set(__global uint* x) { *x = VALUE; }";
  Call call = source_work("set", {words_argument});
  call.opencl_source.text = text;
  for (const std::uint32_t value : {1, 2}) {
    std::ofstream(header) << "#define VALUE " << value << '\n';
    CHECK(error_of(*memory, call, range(0, 1)).empty());
    CHECK(download(*memory, 1) == Words{value});
  }
}

TEST_CASE("OpenCL copies pass a launch that is held up", "[opencl]") {
  const auto device = first_device();
  Gate gate;
  const Pending launch = gate.close(*device);
  CHECK(download(*upload(*device, pattern(9, 1)), 9) == pattern(9, 1));
  CHECK_FALSE(launch.ended());
  gate.open(CL_COMPLETE);
  CHECK(launch.error().empty());
}

TEST_CASE("no queue changes a buffer that another queue is using", "[opencl]") {
  const auto device = first_device();
  Words words = pattern(9, 1);
  const auto read = upload(*device, words);
  const auto written = upload(*device, words);
  Gate gate;
  const Pending launch =
      gate.close(*device, {view_of(*read, {1, 1, 9}), view_of(*written, {1, 1, 9})}, {true, false});
  CHECK(download(*read, 9) == words);

  Words other = pattern(9, 2);
  Words back(9);
  const std::vector held{start(*device, upload_of(other, *read)),
                         start(*device, download_of(*written, back))};
  // Had they been enqueued, they would have ended before these, which use the same queues.
  CHECK(download(*upload(*device, words), 9) == words);
  for (const Pending& copy : held) CHECK_FALSE(copy.ended());

  gate.open(CL_COMPLETE);
  CHECK(launch.error().empty());
  for (const Pending& copy : held) CHECK(copy.error().empty());
  CHECK(back == words);
  CHECK(download(*read, 9) == other);
}

TEST_CASE("the end of an OpenCL command is seen though its callback never comes", "[opencl]") {
  auto& set_callback = const_cast<opencl::Api&>(opencl::api()).clSetEventCallback;
  const auto real = std::exchange(
      set_callback, [](cl_event, cl_int, void (*)(cl_event, cl_int, void*), void*) { return 0; });
  {
    const auto device = first_device();
    Gate gate;
    const Pending launch = gate.close(*device);
    CHECK(download(*upload(*device, pattern(1 << 20, 1)), 9) == pattern(9, 1));
    gate.open(CL_COMPLETE);
    CHECK(launch.error().empty());
  }
  set_callback = real;
}

TEST_CASE("an OpenCL command that fails after it was enqueued is reported", "[opencl]") {
  const auto device = first_device();
  Gate gate;
  const Pending launch = gate.close(*device);
  // Variants are enqueued one after another, so after this one all of the first is in its queue.
  const Call nothing{.opencl = [](cl_command_queue, const Box3&, std::span<const RawView>) {}};
  Pending later;
  device->launch({.call = &nothing, .chunk = range(0, 1)}, {.queue = 1}, later.done());
  CHECK(later.error().empty());
  gate.open(CL_OUT_OF_RESOURCES);
  CHECK_THAT(launch.error(), test::contains("a command on the OpenCL device failed"));
}

TEST_CASE("discovery says that there is no OpenCL platform", "[.][no_platform]") {
  const Discovery found = discover_opencl({.include_host = true});
  CHECK(found.devices.empty());
  CHECK_THAT(found.absence, test::contains("no OpenCL"));
}

TEST_CASE("discovery says that there is no OpenCL loader", "[.][no_loader]") {
  const Discovery found = discover_opencl({.include_host = true});
  CHECK(found.devices.empty());
  CHECK_THAT(found.absence, test::contains("no OpenCL loader"));
}
