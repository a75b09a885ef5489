#include "devices/codegen/runner.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "codegen/codegen.hpp"
#include "devices/cuda_double/control.hpp"
#include "devices/harness.hpp"
#include "ir.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using namespace detail;

// Elements before each view, so that every offset matters.
constexpr std::size_t margin = 3;

void transfer(Device& device, Memory& memory, std::size_t offset, Bytes& bytes, bool upload) {
  const std::size_t size = bytes.size();
  const Place host{.host = bytes.data(), .row_pitch = size, .plane_pitch = size};
  const Place there{.memory = &memory, .offset = offset, .row_pitch = size, .plane_pitch = size};
  const Copy copy{upload ? host : there, upload ? there : host, size};
  start(device, copy).wait();
}

void launch_on(Device& device, Launch launch, const Specialisation& specialisation) {
  const std::unique_ptr<Program> program = device.compile(*launch.call, specialisation);
  launch.program = program.get();
  start(device, std::move(launch)).wait();
}

void launch_as_source(Device& device, const codegen::Source& source,
                      const codegen::GridCall& grid_call, const Trial& trial) {
  Call call{.name = trial.name, .rank = 3, .opencl_source = {source.text, source.entry}};
  Launch launch{.call = &call};
  for (const codegen::Parameter& parameter : grid_call.parameters) {
    call.arguments.push_back({parameter.is_memory ? ArgumentKind::view : ArgumentKind::scalar,
                              parameter.size, parameter.value});
    launch.views.push_back({.memory = parameter.memory});
  }
  const codegen::Layout& layout = source.layout;
  const bool has_grid_loop = !layout.tile && !layout.shares_loops;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t groups = has_grid_loop
                                   ? std::min(grid_call.groups[axis], trial.gpu_form_groups)
                                   : grid_call.groups[axis];
    launch.chunk.hi[2 - static_cast<int>(axis)] =
        static_cast<Index>(groups * (axis == 0 ? layout.group : 1));
  }
  launch_on(device, launch, {});
}

// The back end would choose the host's form, so this one goes in as hand-written source.
void launch_gpu_form(Device& device, const Launch& portable, const Trial& trial) {
  const codegen::Source source =
      codegen::emit(*portable.call->portable, {.runs_on_host = false, .items_to_fill = 512},
                    trial.specialisation);
  const auto workspace = device.allocate(source.workspace_bytes);
  for (const codegen::GridCall& grid_call :
       codegen::make_calls(source, portable, workspace->handle()))
    launch_as_source(device, source, grid_call, trial);
}

Result run(Device& device, bool gpu_form, const Trial& trial, const ir::Kernel& kernel,
           const Box3& chunk, const std::vector<Input>& inputs) {
  Result result{device.info().id() + (gpu_form ? " in the form for GPUs" : "")};
  Call call{.name = trial.name, .rank = kernel.rank, .range = chunk, .portable = &kernel};
  Launch launch{.call = &call, .chunk = chunk, .private_copies = 2 * trial.private_copies};
  std::vector<std::shared_ptr<Memory>> memories;
  for (const Input& input : inputs) {
    call.arguments.push_back(input.argument);
    Bytes& bytes = result.arguments.emplace_back(input.elements);
    if (input.argument.kind == ArgumentKind::reduced) {
      bytes.assign(bytes.size() * static_cast<std::size_t>(launch.private_copies), std::byte{0x55});
    }
    std::shared_ptr<Memory> memory;
    if (!bytes.empty()) {
      const std::size_t offset = margin * input.argument.size;
      memory = trial.specialisation.aliased && !memories.empty()
                   ? memories.front()
                   : device.allocate((offset + bytes.size() + 3) / 4 * 4);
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
  std::vector<Result> results;
  for (const auto& device : devices_under_test()) {
    const DeviceInfo& info = device->info();
    if (info.kind == DeviceKind::cpu || (uses_double(kernel) && !info.has_double)) continue;
    if (trial.needs_every_pass) {
      const Recipe applied =
          codegen::applied(kernel, device->target().value_or(CodeTarget{}), trial.specialisation);
      CHECK(trial.specialisation.recipe.beyond(applied).text().empty());
    }
    // Each of the double's two GPUs takes one order of threads.
    if (CudaDouble* driver = info.kind == DeviceKind::cuda ? CudaDouble::find() : nullptr) {
      driver->set_order(info.index == 0 ? CudaDouble::Order::forward : CudaDouble::Order::reverse);
    }
    results.push_back(run(*device, false, trial, kernel, chunk, inputs));
    if (trial.gpu_form_groups > 0 && info.runs_on_host) {
      results.push_back(run(*device, true, trial, kernel, chunk, inputs));
    }
  }
  return results;
}

}  // namespace hetra::test
