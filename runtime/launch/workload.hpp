#pragma once

#include <hetra/detail/submission.hpp>
#include <hetra/policy.hpp>

#include <vector>

#include "launch/device_table.hpp"
#include "launch/touches.hpp"
#include "memory/buffer_state.hpp"

namespace hetra::detail {

struct RunMode {
  bool checking = false;
  bool dry_run = false;
  bool times_everything = false;  // so even what only the CPU can run goes to the coordinator
  Recipe passes;                  // from the flags
};

// A Submission, and what follows from it: where it can run, how it can be cut, what each chunk
// touches. It does not change once made, so any thread may read it.
class Workload {
 public:
  // Throws UsageError.
  Workload(Submission&& submission, TaskId task, const Label& label, const DeviceTable& devices,
           Analyses& analyses, const Core* core, const RunMode& mode);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  const Submission& submission() const { return submission_; }
  const Call& call() const { return submission_.call; }
  TaskId task() const { return task_; }
  const Label& label() const { return label_; }
  DeviceSet eligible() const { return eligible_; }
  // Whether on() leaves it one device.
  bool is_pinned() const { return !submission_.devices.empty() && eligible_.size() == 1; }
  bool stays_with_workers() const { return stays_with_workers_; }
  // Its recipe has what the kernel and the flags force or forbid.
  Specialisation specialisation() const;
  // Whether the CPU's workers may share one inner loop, which would share its private copies too.
  bool shares_loops() const { return shares_loops_; }
  // Whether the order in which its private copies are combined can change the result.
  bool rounds_reductions() const { return rounds_reductions_; }

  // Null without a portable body, or for an empty range.
  const Analysis* analysis() const { return touches_.analysis(); }
  // What remembers how long the CPU takes for it; null if that cannot be foreseen.
  const LaunchKind* timing() const { return timing_; }

  // The positions at which it can be shared among devices: 1 if it cannot.
  Index length() const { return length_; }
  // Empty unless it is a kernel that cannot be split.
  std::string_view why_whole() const {
    const bool is_whole = submission().form == Form::kernel && length_ == 1;
    return is_whole ? touches_.why_inseparable(3 - call().rank) : "";
  }
  Box3 chunk(Segment segment) const;
  double cost(const Box3& chunk) const;
  // Its iterations, which for a list of boxes are those of the boxes in it.
  Index items(const Box3& chunk) const {
    return call().boxes ? call().boxes->items_in(chunk) : chunk.size();
  }

  // Of the accesses for which `counts` is true.
  double bytes_where(const auto& counts) const {
    std::size_t bytes = 0;
    for (const AccessRecord& access : submission_.accesses) {
      if (counts(access)) bytes += state_of(access).bytes(access.box);
    }
    return static_cast<double>(bytes);
  }

  // Null for a scalar or scratch memory.
  const AccessRecord* access_of(std::size_t argument) const { return touches_.access_of(argument); }
  bool is_reduced(std::size_t argument) const { return touches_.is_reduced(argument); }
  Index reduced_elements() const {
    Index elements = 0;
    for (const AccessRecord& access : submission_.accesses)
      elements += access.mode == Mode::reduce ? access.box.size() : 0;
    return elements;
  }
  bool is_scratch(std::size_t argument) const {
    return call().arguments[argument].kind == ArgumentKind::view && access_of(argument) == nullptr;
  }
  // For an argument that has an access.
  Touch touch(std::size_t argument, const Box3& chunk) const {
    return touches_.touch(argument, chunk);
  }
  // Whether it is an output that holds nothing yet, so that there are no elements to keep.
  bool is_blank(std::size_t argument) const {
    const AccessRecord& access = *access_of(argument);
    const BufferState& buffer = state_of(access);
    return access.mode == Mode::out && buffer.owned() && buffer.first_user == task_;
  }

 private:
  void choose_dimension(int devices);

  Submission submission_;
  TaskId task_;
  Label label_;
  Touches touches_;
  std::shared_ptr<const DeclaredKind> declared_;
  const LaunchKind* timing_ = nullptr;
  DeviceSet eligible_;
  bool stays_with_workers_ = true;
  bool shares_loops_ = false;
  bool rounds_reductions_ = false;
  Recipe recipe_;
  int dimension_ = 2;
  Index granule_ = 1;  // indices for each position
  Index length_ = 1;
};

}  // namespace hetra::detail
