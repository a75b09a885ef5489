#include "issue/fused_kernels.hpp"

#include <algorithm>
#include <cstring>

namespace hetra::detail {
namespace {

constexpr std::size_t most_fused_kernels = 256;
constexpr int most_fusion_trials = 4;
// Times this short are mostly the latency of a launch, which fusing can only shorten.
constexpr double too_short_to_judge = 20e-6;

Specialisation specialisation_of(const FusionGroup& group) {
  Specialisation joint{.small = true};
  for (const HeldLaunch* member : group.members) {
    const Specialisation& own = member->about->specialisation;
    joint.small = joint.small && own.small;
    joint.is_broad = joint.is_broad || own.is_broad;
    if (!own.reductions.empty()) joint.reductions = own.reductions;
    joint.recipe =
        member->about->is_fold ? own.recipe.over(joint.recipe) : joint.recipe.over(own.recipe);
  }
  return joint;
}

// Null if none reduces.
const Launch* reducer_of(const FusionGroup& group) {
  for (const HeldLaunch* member : group.members) {
    if (!member->about->specialisation.reductions.empty()) return member->launch;
  }
  return nullptr;
}

Call call_of(const FusionGroup& group, const ir::Kernel& kernel) {
  Call call{.name = kernel.name, .rank = kernel.rank, .range = group.range, .portable = &kernel};
  call.arguments.reserve(kernel.parameters.size());
  for (const auto& [member, argument] : group.sources)
    call.arguments.push_back(member->launch->call->arguments[argument]);
  for (const HeldLaunch* member : group.members) {
    const Box3& chunk = member->launch->chunk;
    for (int d = 3 - kernel.rank; chunk != group.range && d < 3; ++d) {
      for (const Index bound : {chunk.lo[d], chunk.hi[d]})
        std::memcpy(call.arguments.emplace_back(Argument{.size = sizeof bound}).value.data(),
                    &bound, sizeof bound);
    }
  }
  return call;
}

}  // namespace

// Noise only ever adds time, so one good run is proof enough.
void FusedKernel::note_trial(double seconds, double separate_seconds) {
  if (state != State::on_trial) return;
  if (seconds < std::max(separate_seconds, too_short_to_judge)) {
    state = State::adopted;
    time_ratio = std::clamp(seconds / separate_seconds, 0.1, 1.0);
  } else if (++trials == most_fusion_trials) {
    state = State::rejected;
  }
}

FusedKernel* FusedKernels::find(const FusionGroup& group) {
  std::pair key{group.fusion, specialisation_of(group)};
  if (kernels_.size() == most_fused_kernels && !kernels_.contains(key)) return nullptr;
  auto& [known, kernel] = *kernels_.try_emplace(std::move(key)).first;
  if (kernel.state != FusedKernel::State::earning) return &kernel;
  const DeviceInfo& info = devices_[device_].info();
  for (const HeldLaunch* member : group.members)
    kernel.earned_seconds += std::max(member->seconds, info.launch_seconds);
  if (is_forced_ || kernel.earned_seconds >= info.compile_seconds)
    compile(group, known.second, kernel);
  return &kernel;
}

void FusedKernels::compile(const FusionGroup& group, const Specialisation& specialisation,
                           FusedKernel& kernel) {
  kernel.state = FusedKernel::State::compiling;
  kernel.time_ratio = std::max(group.traffic, 0.1);
  kernel.kernel = fused(group.fusion);
  std::optional<CopyNeeds> copies;
  if (const Launch* reducer = reducer_of(group)) copies = reducer->program->copy_needs();
  const auto compiled = [this, &kernel, copies](const Program* program,
                                                const std::exception_ptr& /*error*/) {
    // The private copies of a reduction have been laid out for the member's own program. After a
    // failure, too, the members go on running as they did.
    const bool fits = program != nullptr && !program->has_workspace() &&
                      (!copies || *copies == program->copy_needs());
    kernel.program = program;
    kernel.state = !fits        ? FusedKernel::State::rejected
                   : is_forced_ ? FusedKernel::State::adopted
                                : FusedKernel::State::on_trial;
    on_compiled_();
  };
  const Call call = call_of(group, kernel.kernel);
  if (is_forced_) return programs_.get(device_, call, specialisation, compiled);
  programs_.get_in_background(device_, call, specialisation, compiled);
}

Launch FusedKernels::launch_of(const FusionGroup& group, const FusedKernel& kernel,
                               Call& call) const {
  call = call_of(group, kernel.kernel);
  Launch launch{&call, kernel.program, group.range};
  launch.views.resize(call.arguments.size());
  launch.only_reads.resize(call.arguments.size());
  for (std::size_t i = 0; i < group.sources.size(); ++i) {
    launch.views[i] = group.sources[i].view();
    launch.only_reads[i] = kernel.kernel.parameters[i].kind == ir::ParameterKind::input;
  }
  if (const Launch* reducer = reducer_of(group)) launch.private_copies = reducer->private_copies;
  if (devices_[device_].target()) return launch;
  launch.demand.single_precision = true;
  for (const HeldLaunch* member : group.members) {
    const Demand& own = launch.fused.emplace_back(*member->launch).demand;
    launch.demand = {{launch.demand.cost.flops + own.cost.flops,
                      launch.demand.cost.bytes + own.cost.bytes * group.traffic},
                     std::max(launch.demand.items, own.items),
                     launch.demand.single_precision && own.single_precision};
  }
  return launch;
}

}  // namespace hetra::detail
