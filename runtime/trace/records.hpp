// What threads note while they work. Another thread turns it into the trace's events.
#pragma once

#include <hetra/detail/box3.hpp>
#include <hetra/hints.hpp>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "support/task_id.hpp"

namespace hetra::detail {

using Ticks = std::uint64_t;
using Nanoseconds = std::int64_t;  // since the runtime started
using Word = std::uint64_t;

inline constexpr std::size_t longest_name = 1000;

enum class WaitKind : std::uint8_t { all, future, host_view, window };
enum class StallKind : std::uint8_t { data, compilation };

// The words that follow each kind of Head. Those without ticks take the thread's latest.
enum class Record : std::uint8_t {
  edge,         // none: the id precedes the task that this thread submits next
  join_edge,    // the predecessor
  ready,        // none
  submit,       // ticks, the parent, the name; `small` is the name's length
  taken,        // ticks: the coordinator has begun with it
  start,        // ticks; `small` is the core
  end,          // ticks
  wait_begins,  // ticks, what is awaited; the id is the waiting task's, `small` the WaitKind
  wait_ends,    // ticks
  detail,       // ticks, a Detail
};

constexpr bool has_ticks(Record kind) { return kind >= Record::submit; }
constexpr std::size_t words_for(std::size_t bytes) {
  return (bytes + sizeof(Word) - 1) / sizeof(Word);
}

// A record's first word.
struct Head {
  Word bits = 0;

  static Head of(Record kind, TaskId id, std::size_t small = 0) {
    return {id << 16 | (small & 0xfff) << 4 | static_cast<Word>(kind)};
  }
  Record kind() const { return static_cast<Record>(bits & 0xf); }
  std::size_t small() const { return bits >> 4 & 0xfff; }
  TaskId id() const { return bits >> 16; }
};

// What is rare enough to need no packing. Times are on the executor's clock, and a device is a
// place in the DeviceTable, or `host`.
namespace traced {

inline constexpr int host = -1;

struct Eligibility {
  TaskId task = 0;
  std::uint64_t devices = 0;
  bool is_kernel = false;
  bool single_precision = false;
};

struct Join {
  TaskId id = 0;
  TaskId parent = 0;
};

struct Chunk {
  TaskId task = 0;
  int device = 0;
  int core = -1;  // on the CPU
  double start = 0;
  double end = 0;
  Box3 range;
  int rank = 0;  // 0: it has no range

  Chunk during(double from, double to, int on_core = -1) const {
    return {task, device, on_core, from, to, range, rank};
  }
};

struct Part {
  TaskId task = 0;
  int device = 0;
  double work = 0;
  Cost declared;
  Cost counted;  // where none is declared
  // For a chunk that was planned ahead: when the kernels before it had ended, as
  // Runtime::seconds().
  double ready = 0;
};

struct CpuCode {
  TaskId task = 0;
  std::string_view verdict;  // a literal
};

struct Skip {
  TaskId task = 0;
};

struct Fault {
  TaskId task = 0;
  std::string error;
};

struct Stall {
  TaskId task = 0;
  int device = 0;
  StallKind kind = StallKind::data;
  Ticks since = 0;
};

struct BufferName {
  std::uint64_t id = 0;
  std::size_t bytes = 0;
  std::string text;
};

struct Transfer {
  BufferName buffer;
  int from = host;
  int to = host;
  std::size_t bytes = 0;
  double start = 0;
  double end = 0;
};

struct Message {
  BufferName buffer;
  int from = 0;  // a rank
  std::size_t bytes = 0;
  double sent = 0;  // since the trace's origin
};

struct Eviction {
  BufferName buffer;
  int device = 0;
  std::size_t bytes = 0;
};

struct Memory {
  int device = 0;
  std::size_t bytes = 0;
};

// The mean from then until the device's next one.
struct Power {
  int device = 0;
  double from = 0;
  double watts = 0;
};

struct Unmetered {
  int device = 0;
  std::string reason;
};

struct Compilation {
  std::string kernel;
  int device = 0;
  double start = 0;
  double end = 0;
};

struct TiledChain {
  std::vector<TaskId> tasks;
  std::string tiles;
  std::string_view end;  // a literal
  bool is_replayed = false;
};

// Launches that went to an accelerator together.
struct Batch {
  int device = 0;
  std::vector<TaskId> tasks;
  std::vector<std::string> fused;
  std::string_view end;  // a literal
  bool is_replayed = false;
};

struct Phase {
  std::string name;
  std::uint64_t id = 0;
  bool begins = false;
};

}  // namespace traced

using Detail =
    std::variant<traced::Eligibility, traced::Join, traced::Chunk, traced::Part, traced::CpuCode,
                 traced::Skip, traced::Fault, traced::Stall, traced::Transfer, traced::Eviction,
                 traced::Memory, traced::Compilation, traced::Phase, traced::Message,
                 traced::TiledChain, traced::Batch, traced::Power, traced::Unmetered>;
static_assert(alignof(Detail) <= alignof(Word));

constexpr std::size_t words_of(Record kind, std::size_t small = 0) {
  switch (kind) {
    case Record::edge:
    case Record::ready:
      return 1;
    case Record::submit:
      return 3 + words_for(small);
    case Record::wait_begins:
      return 3;
    case Record::detail:
      return 2 + words_for(sizeof(Detail));
    default:
      return 2;
  }
}

}  // namespace hetra::detail
