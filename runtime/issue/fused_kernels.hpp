// The fused kernels of one device: when each has earned its compilation, and whether it pays.
#pragma once

#include "issue/fusion_groups.hpp"
#include "issue/programs.hpp"

namespace hetra::detail {

struct FusedKernel {
  enum class State : std::uint8_t { earning, compiling, on_trial, adopted, rejected };

  bool is_usable() const { return state == State::on_trial || state == State::adopted; }
  void note_trial(double seconds, double separate_seconds);

  State state = State::earning;
  double earned_seconds = 0;
  ir::Kernel kernel;
  const Program* program = nullptr;
  int trials = 0;
  double time_ratio = 1;  // over that of its members one by one
};

class FusedKernels {
 public:
  // If `is_forced`, each is compiled at once and kept. `on_compiled` is called as each one ends.
  FusedKernels(DeviceId device, const DeviceTable& devices, Programs& programs, bool is_forced,
               std::function<void()> on_compiled)
      : device_(device),
        devices_(devices),
        programs_(programs),
        is_forced_(is_forced),
        on_compiled_(std::move(on_compiled)) {}

  // Counts one run of the group. Null if there are too many kernels already.
  FusedKernel* find(const FusionGroup& group);
  // `call` is where the launch's call is to be kept.
  Launch launch_of(const FusionGroup& group, const FusedKernel& kernel, Call& call) const;

 private:
  void compile(const FusionGroup& group, const Specialisation& specialisation, FusedKernel& kernel);

  const DeviceId device_;
  const DeviceTable& devices_;
  Programs& programs_;
  const bool is_forced_;
  const std::function<void()> on_compiled_;
  std::map<std::pair<Fusion, Specialisation>, FusedKernel> kernels_;
};

}  // namespace hetra::detail
