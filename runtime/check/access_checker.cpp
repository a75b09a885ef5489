#include "check/access_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

Box3 box_at(const Extent3& at) { return shifted({{0, 0, 0}, {1, 1, 1}}, at); }

bool any_contains(const std::vector<Box3>& boxes, const Extent3& at) {
  return std::ranges::any_of(boxes, [&](const Box3& box) { return contains(box, box_at(at)); });
}

bool is_updated_atomically(const ir::Kernel* kernel, std::size_t argument) {
  return kernel != nullptr && std::ranges::any_of(kernel->nodes, [&](const ir::Node& node) {
           return node.op == ir::Op::atomic && static_cast<std::size_t>(node.parameter) == argument;
         });
}

// A reference does not tell which members of a struct are read, but the IR may have settled that.
bool is_proved_for_members(const Workload& workload, std::size_t argument) {
  return workload.submission().cpu_is_portable && workload.analysis() != nullptr &&
         workload.call().portable->parameters[argument].is_struct() &&
         workload.analysis()->independent();
}

template <class Visit>
void for_each_index(const Extent3& extent, const Visit& visit) {
  for (Index i = 0; i < extent[0]; ++i) {
    for (Index j = 0; j < extent[1]; ++j) {
      for (Index k = 0; k < extent[2]; ++k) visit(Extent3{i, j, k});
    }
  }
}

}  // namespace

AccessChecker::AccessChecker(const Workload& workload, std::size_t argument, const RawView& view,
                             std::vector<Box3> unwritten)
    : workload_(workload),
      argument_(argument),
      view_(view),
      element_size_(workload.call().arguments[argument].size),
      unwritten_(std::move(unwritten)),
      is_narrowed_(workload.submission().operands[argument].footprint) {
  const AccessRecord* access = workload.access_of(argument);
  if (access == nullptr) {
    while (rank_ > 1 && view.extent[3 - rank_] == 1) --rank_;
    return;
  }
  rank_ = state_of(*access).rank;
  if (workload.submission().form == Form::kernel && writes(access->mode) &&
      !workload.is_reduced(argument) &&
      !is_updated_atomically(workload.call().portable, argument) &&
      !is_proved_for_members(workload, argument)) {
    uses_.resize(static_cast<std::size_t>(view.extent.size()));
  }
}

void AccessChecker::report(const std::string& what) const { misuse(workload_.label(), what); }

std::string AccessChecker::name(const Extent3& at) const {
  return fmt::format("element {} of argument {}", describe_index(at, rank_), argument_ + 1);
}

std::byte* AccessChecker::address(const Extent3& at) const {
  return static_cast<std::byte*>(view_.memory) +
         static_cast<std::size_t>(view_.offset + offset_of(at, view_.strides)) * element_size_;
}

bool AccessChecker::declared(const Extent3& at) const {
  return !is_narrowed_ || any_contains(footprint_, at);
}

void AccessChecker::check(const Extent3& at) {
  for (int d = 0; d < 3; ++d) {
    if (at[d] >= 0 && at[d] < view_.extent[d]) continue;
    report(fmt::format("it touches {}, outside the {} elements that it declared", name(at),
                       describe(view_.extent, rank_)));
  }
  if (!declared(at)) {
    report(fmt::format("the chunk {} touches {}, outside its declared footprint",
                       describe(chunk_, workload_.call().rank), name(at)));
  }
  if (any_contains(unwritten_, at)) {
    report(fmt::format("it reads {}, which was never written (if it only writes, declare out())",
                       name(at)));
  }
  if (uses_.empty()) return;
  touched_.push_back({at, saved_.size()});
  saved_.insert(saved_.end(), address(at), address(at) + element_size_);
}

void* AccessChecker::element(const Extent3& at) {
  check(at);
  return address(at);
}

// An iterator could be going anywhere, so only a task's reads of unwritten data can be judged.
void AccessChecker::touch_all() const {
  if (unwritten_.empty() || workload_.submission().form == Form::kernel) return;
  report(fmt::format("it iterates over {}, which was never written", name(unwritten_.front().lo)));
}

void AccessChecker::begin_chunk(const Box3& chunk) {
  chunk_ = chunk;
  ++chunk_number_;
  if (is_narrowed_) footprint_ = workload_.submission().operands[argument_].footprint(chunk);
}

void AccessChecker::watch_memory() {
  if (uses_.empty()) return;
  snapshot_.reserve(uses_.size() * element_size_);
  for_each_index(view_.extent, [&](const Extent3& at) {
    snapshot_.insert(snapshot_.end(), address(at), address(at) + element_size_);
  });
}

// A reference does not tell whether it was assigned to, so a write is a value that has changed.
void AccessChecker::end_chunk() {
  for (const Touched& element : touched_) {
    note(element.at,
         std::memcmp(address(element.at), &saved_[element.saved_at], element_size_) != 0);
  }
  touched_.clear();
  saved_.clear();
  if (snapshot_.empty()) return;

  std::byte* before = snapshot_.data();
  for_each_index(view_.extent, [&](const Extent3& at) {
    if (std::memcmp(before, address(at), element_size_) != 0) {
      check(at);
      note(at, true);
      std::memcpy(before, address(at), element_size_);
    }
    before += element_size_;
  });
  touched_.clear();
  saved_.clear();
}

void AccessChecker::note(const Extent3& at, bool written) {
  Use& use = uses_[static_cast<std::size_t>(offset_of(at, dense_strides(view_.extent)))];
  if (use.chunk < 0) use.chunk = chunk_number_;
  use.shared = use.shared || use.chunk != chunk_number_;
  use.written = use.written || written;
  if (!use.shared || !use.written) return;
  report(
      fmt::format("its iterations are not independent: {} is written, and both the chunk {} "
                  "and an earlier one touch it",
                  name(at), describe(chunk_, workload_.call().rank)));
}

}  // namespace hetra::detail
