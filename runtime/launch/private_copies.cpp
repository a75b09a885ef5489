#include "launch/private_copies.hpp"

#include <algorithm>
#include <cmath>

#include "memory/host_box.hpp"

namespace hetra::detail {
namespace {

bool is_private(const Submission& submission, std::size_t argument) {
  const ArgumentKind kind = submission.call.arguments[argument].kind;
  return kind == ArgumentKind::reduced ||
         (kind == ArgumentKind::view && submission.operands[argument].access < 0);
}

// Calls `visit` with a float or a double if the reduction sums those. Returns whether it did.
template <class Visit>
bool if_rounded_sum(const Operand& operand, const Visit& visit) {
  if (operand.operation != ir::Combine::add) return false;
  if (operand.number == NumberKind::f32) visit(float{});
  if (operand.number == NumberKind::f64) visit(double{});
  return operand.number == NumberKind::f32 || operand.number == NumberKind::f64;
}

// Ranks compare their sums relative to this, since parts that cancel leave mostly rounding error.
void note_largest_part(BufferState& buffer, const Operand& operand, const std::byte* parts,
                       std::size_t bytes) {
  if_rounded_sum(operand, [&]<class Real>(Real largest) {
    for (const Real part : std::span(reinterpret_cast<const Real*>(parts), bytes / sizeof(Real)))
      largest = std::max(largest, std::abs(part));
    const std::scoped_lock lock(buffer.mutex);
    buffer.largest_part = std::max<double>(buffer.largest_part, largest);
  });
}

}  // namespace

void fold_copies(const Operand& operand, std::size_t element_size, std::byte* copies,
                 Index elements, Index count) {
  for (; count > 1; count -= count / 2) {
    const auto upper = static_cast<std::size_t>((count - count / 2) * elements) * element_size;
    operand.combine(copies, copies + upper, count / 2 * elements);
  }
}

void combine_into(BufferState& buffer, const Box3& box, const Operand& operand,
                  const std::byte* copy) {
  if (box.empty()) return;
  const HostBox memory(buffer.host, buffer.strides, buffer.element_size, box);
  const std::scoped_lock lock(buffer.mutex);
  for (std::size_t done = 0; done < memory.size(); done += memory.run()) {
    const bool is_added = if_rounded_sum(operand, [&]<class Real>(Real /*type*/) {
      add_exactly(buffer, reinterpret_cast<Real*>(memory.at(done)),
                  reinterpret_cast<const Real*>(copy + done),
                  static_cast<Index>(memory.run() / sizeof(Real)));
    });
    if (!is_added)
      operand.combine(memory.at(done), copy + done,
                      static_cast<Index>(memory.run() / buffer.element_size));
  }
}

void combine_copies(const Submission& submission, std::size_t argument, std::byte* copies,
                    Index count) {
  const Operand& operand = submission.operands[argument];
  const AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
  BufferState& buffer = state_of(access);
  if (count > 1)
    note_largest_part(buffer, operand, copies,
                      buffer.bytes(access.box) * static_cast<std::size_t>(count));
  fold_copies(operand, buffer.element_size, copies, access.box.size(), count);
  combine_into(buffer, access.box, operand, copies);
}

bool PrivateStorage::is_needed(const Submission& submission) {
  for (std::size_t i = 0; i < submission.operands.size(); ++i) {
    if (is_private(submission, i)) return true;
  }
  return false;
}

PrivateStorage::PrivateStorage(const Submission& submission, std::span<const RawView> views)
    : views_(views.begin(), views.end()) {
  const auto bytes_for = [&](std::size_t i) -> std::size_t {
    if (!is_private(submission, i)) return 0;
    return (static_cast<std::size_t>(views[i].extent.size()) * submission.call.arguments[i].size +
            63) /
           64 * 64;
  };
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < views.size(); ++i) bytes += bytes_for(i);
  memory_ = allocate_host_memory(bytes);
  std::byte* next = memory_.get();
  for (std::size_t i = 0; i < views.size(); next += bytes_for(i++)) {
    if (!is_private(submission, i)) continue;
    const Extent3& extent = views[i].extent;
    views_[i] = {next, 0, extent, dense_strides(extent)};
  }
  reset(submission);
}

void PrivateStorage::reset(const Submission& submission) const {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (const auto& fill = submission.operands[i].fill)
      fill(views_[i].memory, views_[i].extent.size());
  }
}

void PrivateStorage::absorb(const Submission& submission, const PrivateStorage& other) {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (const auto& combine = submission.operands[i].combine)
      combine(views_[i].memory, other.views_[i].memory, views_[i].extent.size());
  }
}

void PrivateStorage::deliver(const Submission& submission) const {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (submission.operands[i].combine)
      combine_copies(submission, i, static_cast<std::byte*>(views_[i].memory), 1);
  }
}

void PieceTree::add(int piece, PrivateStorage result) {
  auto left = static_cast<std::size_t>(piece);
  nodes_[left].total = std::move(result);
  for (std::size_t width = 1; width < nodes_.size(); width *= 2) {
    left &= ~width;
    if (left + width >= nodes_.size()) continue;
    Node& right = nodes_[left + width];
    // Whichever side ends second carries the pair further up.
    if (!right.has_one_side.exchange(true, std::memory_order_acq_rel)) return;
    nodes_[left].total.absorb(submission_, std::exchange(right.total, {}));
  }
  std::exchange(nodes_.front().total, {}).deliver(submission_);
}

}  // namespace hetra::detail
