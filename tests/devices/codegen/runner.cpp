#include "devices/codegen/runner.hpp"

#include <algorithm>
#include <future>
#include <iterator>
#include <memory>
#include <set>
#include <utility>

#include "codegen/codegen.hpp"
#include "ir.hpp"
#include "opencl/discover.hpp"
#include "support/catch.hpp"

#ifdef HETRA_TEST_CUDA
#include "cuda/discover.hpp"
#include "cuda/nvrtc.hpp"
#endif

namespace hetra::test {
namespace {

using namespace detail;

// Elements before each view, so that every offset matters.
constexpr std::size_t margin = 3;

std::vector<std::unique_ptr<Device>> discover() {
  std::vector<std::unique_ptr<Device>> devices =
      discover_opencl({.include_host = true, .host_threads = 2}).devices;
#ifdef HETRA_TEST_CUDA
  std::ranges::move(discover_cuda({}).devices, std::back_inserter(devices));
#endif
  return devices;
}

template <class Start>
void finish(Start start) {
  const auto outcome = std::make_shared<std::promise<Outcome>>();
  start([outcome](const Outcome& ended) { outcome->set_value(ended); });
  if (const auto error = outcome->get_future().get().error) std::rethrow_exception(error);
}

void transfer(Device& device, Memory& memory, std::size_t offset, Bytes& bytes, bool upload) {
  const std::size_t size = bytes.size();
  const Place host{.host = bytes.data(), .row_pitch = size, .plane_pitch = size};
  const Place there{.memory = &memory, .offset = offset, .row_pitch = size, .plane_pitch = size};
  const Copy copy{upload ? host : there, upload ? there : host, size};
  finish([&](Done done) { device.copy(copy, std::move(done)); });
}

void launch_on(Device& device, Launch launch, Specialisation specialisation) {
  const std::unique_ptr<Program> program = device.compile(*launch.work, specialisation);
  launch.program = program.get();
  finish([&](Done done) { device.launch(launch, std::move(done)); });
}

// The back end would choose the host's form, so this one goes in as hand-written source.
void launch_gpu_form(Device& device, const Launch& portable, const Trial& trial) {
  const codegen::Source source =
      codegen::emit(*portable.work->portable, {.runs_on_host = false}, trial.specialisation);
  const codegen::Call call = codegen::make_call(source, portable);
  Work work{.name = trial.name, .rank = 3, .opencl_source = {source.text, source.entry}};
  Launch launch{.work = &work};
  for (const codegen::Parameter& parameter : call.parameters) {
    work.arguments.push_back({parameter.is_memory ? ArgumentKind::view : ArgumentKind::scalar,
                              parameter.size, parameter.value});
    launch.views.push_back({.memory = parameter.memory});
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    launch.chunk.hi[2 - static_cast<int>(axis)] =
        static_cast<Index>(std::min(call.groups[axis], trial.gpu_form_groups) * source.group[axis]);
  }
  launch_on(device, launch, {});
}

Result run(Device& device, bool gpu_form, const Trial& trial, const ir::Kernel& kernel,
           const Box3& chunk, const std::vector<Input>& inputs) {
  Result result{device.info().id() + (gpu_form ? " in the form for GPUs" : "")};
  Work work{.name = trial.name, .rank = kernel.rank, .range = chunk, .portable = &kernel};
  Launch launch{.work = &work, .chunk = chunk, .private_copies = trial.private_copies};
  std::vector<std::shared_ptr<Memory>> memories;
  for (const Input& input : inputs) {
    work.arguments.push_back(input.argument);
    Bytes& bytes = result.arguments.emplace_back(input.elements);
    if (input.argument.kind == ArgumentKind::reduced) {
      bytes.assign(bytes.size() * static_cast<std::size_t>(trial.private_copies), std::byte{0x55});
    }
    std::shared_ptr<Memory> memory;
    if (!bytes.empty()) {
      const std::size_t offset = margin * input.argument.size;
      memory = trial.specialisation.aliased && !memories.empty()
                   ? memories.front()
                   : device.allocate(offset + bytes.size());
      transfer(device, *memory, offset, bytes, true);
    }
    launch.views.push_back(
        {memory ? memory->handle() : nullptr, margin, input.extent, dense_strides(input.extent)});
    memories.push_back(std::move(memory));
  }

  if (gpu_form) {
    launch_gpu_form(device, launch, trial);
  } else {
    launch_on(device, launch, trial.specialisation);
  }
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!memories[at]) continue;
    transfer(device, *memories[at], margin * inputs[at].argument.size, result.arguments[at], false);
  }
  return result;
}

}  // namespace

std::vector<Result> run_everywhere(const Trial& trial, const ir::Kernel& kernel, const Box3& chunk,
                                   const std::vector<Input>& inputs) {
#ifdef HETRA_TEST_CUDA
  static std::set<std::string> accepted;
  const std::string text =
      codegen::emit(kernel, {.dialect = codegen::Dialect::cuda}, trial.specialisation).text;
  if (accepted.insert(text).second) CHECK_FALSE(cuda::compile_image(trial.name, text, 80).empty());
#endif

  const std::vector<std::unique_ptr<Device>> devices = discover();
  REQUIRE_FALSE(devices.empty());
  std::vector<Result> results;
  for (const auto& device : devices) {
    if (uses_double(kernel) && !device->info().has_double) continue;
    results.push_back(run(*device, false, trial, kernel, chunk, inputs));
    if (trial.gpu_form_groups > 0 && device->info().runs_on_host) {
      results.push_back(run(*device, true, trial, kernel, chunk, inputs));
    }
  }
  return results;
}

}  // namespace hetra::test
