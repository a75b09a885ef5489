// What the planner gives the issuer to do.
#pragma once

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "memory/need.hpp"
#include "support/device_id.hpp"

namespace hetra::detail {

struct Replica;

// Later instructions have larger ones.
enum class InstructionId : std::uint64_t { none };  // NOLINT(performance-enum-size)

// A null replica stands for the host.
struct CopyBox {
  std::shared_ptr<BufferState> buffer;
  Replica* from = nullptr;
  Replica* to = nullptr;
  Box3 box;
};

// Boxes that are in place for something: a chunk of a kernel, the combining of a reduction, or the
// start of a plain task. None of them can be evicted until the instruction retires.
struct Use {
  DeviceId device{};
  std::vector<Need> needs;
  std::vector<Replica*> replicas;  // one for each need; none on the host
};

struct Dependency {
  InstructionId on = InstructionId::none;
  bool needs_success = false;  // else it only has to come first
};

struct Instruction {
  InstructionId id = InstructionId::none;
  std::vector<Dependency> after;  // earlier ones that had not retired when this was planned
  std::variant<CopyBox, Use> action;
};

}  // namespace hetra::detail
