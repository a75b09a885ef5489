#pragma once

#include <fmt/core.h>

#include "launch/workload.hpp"
#include "memory/host_box.hpp"
#include "memory/modes.hpp"
#include "support/text.hpp"

namespace hetra::detail {

// A copy of what a body in C only reads, unless another of its arguments may write there.
class WatchedInputs {
 public:
  explicit WatchedInputs(const Workload& workload) : workload_(workload) {
    if (!workload.submission().can_write_inputs) return;
    for (std::size_t i = 0; i < workload.call().arguments.size(); ++i) {
      const AccessRecord* access = workload.access_of(i);
      if (access == nullptr || access->mode != Mode::in) continue;
      if (std::ranges::any_of(workload.submission().accesses, [&](const AccessRecord& other) {
            return writes(other.mode) && other.buffer == access->buffer &&
                   overlap(other.box, access->box);
          }))
        continue;
      const BufferState& buffer = state_of(*access);
      for (const Box3& box : workload.touch(i, workload.call().range).reads) {
        const HostBox memory(buffer.host, buffer.strides, buffer.element_size,
                             shifted(box, access->box.lo));
        all_.push_back({i, memory, bytes_in(memory)});
      }
    }
  }

  void require_unchanged() const {
    for (const auto& [argument, memory, before] : all_) {
      if (bytes_in(memory) != before)
        misuse(workload_.label(),
               fmt::format("it writes argument {}, which is an input", argument + 1));
    }
  }

 private:
  struct Input {
    std::size_t argument;
    HostBox memory;
    std::vector<std::byte> before;
  };

  static std::vector<std::byte> bytes_in(const HostBox& memory) {
    std::vector<std::byte> bytes(memory.size());
    memory.pack_into(bytes.data());
    return bytes;
  }

  const Workload& workload_;
  std::vector<Input> all_;
};

}  // namespace hetra::detail
