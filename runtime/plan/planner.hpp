#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "memory/buffer_part.hpp"
#include "plan/device_store.hpp"

namespace hetra::detail {

// Works out the copies that a program needs, and the order of everything that touches a device's
// memory, before any of it runs. That is what lets a launch be queued behind one that has not
// ended.
//
// It is told what each chunk reads and writes, in an order that respects the program's. It keeps
// track of where each box will be by then, and answers with instructions and their dependencies.
// It has no thread, no clock and no device, so a test can plan for imaginary ones.
class Planner {
 public:
  // One for each device, and null for the CPU, which uses the host's memory.
  explicit Planner(std::vector<std::unique_ptr<MemorySpace>> spaces);

  // Plans the copies that bring the reads to `device`, and the Use itself, after which that device
  // is the only holder of the writes. Returns nothing if there is no room until some instruction
  // has retired; it may have planned copies that make room. Throws DeviceError.
  std::optional<InstructionId> plan_use(DeviceId device, Reservation& reservation);
  InstructionId plan_use_on_host(std::vector<Need> needs);
  // For chunks of one launch that overlap, on different accelerators. Each reads what was there
  // before any of them, and all that write a box then hold it. Returns their Uses in order, or none
  // if they do not all have room now.
  std::vector<InstructionId> plan_overlapping(std::vector<Use> uses);

  // The instructions that have been planned since the last call, in order.
  std::vector<InstructionId> take_planned() { return std::exchange(planned_, {}); }
  const Instruction& operator[](InstructionId id) const { return in_flight_.at(id); }
  bool is_idle() const { return in_flight_.empty(); }

  // It has ended, and so have all that it depends on. The destination of a failed copy no longer
  // counts as a holder. Returns the instruction, whose replicas may be gone.
  Instruction retire(InstructionId id, bool has_succeeded);

  // Devices give up what the host has of this part, since the program may now change that. After
  // a failed copy it has the memory all the same, so the host then counts as holding the rest too.
  static void leave_to_host(const BufferPart& part, bool has_failed);
  // Nothing will read the buffer again, so its replicas go as soon as they are not in use.
  static void discard(BufferState& buffer);

  // Null for the CPU.
  DeviceStore* store(DeviceId device) const { return stores_[device].get(); }

 private:
  Instruction& add(std::variant<CopyBox, Use> action);
  void fetch_reads(const Use& use);
  void fetch_ahead(const Use& use);
  // Uses from `first_twin` on compute the same values as this one, where they write the same box.
  InstructionId add_use(Use use, std::optional<InstructionId> first_twin = {});
  void fetch(BufferState& buffer, Replica* to, const Box3& box);
  void add_copy(BufferState& buffer, Replica* from, Replica* to, const Box3& box);
  static void retire_copy(InstructionId id, const CopyBox& copy, bool has_succeeded);
  static void retire_use(InstructionId id, const Use& use);

  PerDevice<std::unique_ptr<DeviceStore>> stores_;
  DeviceId cpu_{};
  std::unordered_map<InstructionId, Instruction> in_flight_;
  std::vector<InstructionId> planned_;
  std::uint64_t count_ = 0;
};

}  // namespace hetra::detail
