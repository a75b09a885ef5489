#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "coordinator/tuner.hpp"
#include "issue/programs.hpp"
#include "issue/stager.hpp"
#include "issue/start_ups.hpp"
#include "launch/device_table.hpp"
#include "launch/needs.hpp"
#include "launch/workload.hpp"
#include "support/strand.hpp"

namespace hetra::detail {

// What the classes of the coordinator share. All but the strand itself is used inside the strand.
struct Engine {
  // What the CPU exchanges crosses an accelerator's link.
  const LinkModel& link_of(DeviceId device) const {
    static const LinkModel none;
    if (device == devices.cpu()) device = devices.with_cpu_last().front();
    const DeviceStore* store = stager.store(device);
    return store != nullptr ? store->link() : none;
  }

  DeviceTable& devices;
  Executor& executor;
  Strand& strand;
  Stager& stager;
  Programs& programs;
  Tuner& tuner;
  StartUps& start_ups;
  // Whether the policies are Hetra's own choice, and so may leave a device out while it compiles.
  bool splits_freely;
  bool places_freely;
  Tracer* tracer;  // null unless --trace
};

// A chunk whose data has been planned together with that of others.
struct StagedUse {
  InstructionId use = InstructionId::none;
  std::vector<int> need_of;  // as in ChunkNeeds
};

struct ChunkOrder {
  const Workload* workload = nullptr;
  DeviceId device{};
  Box3 chunk;
  Surroundings around;
  std::vector<const BufferState*> send_to_host;  // buffers whose written boxes go back at once
  bool is_ahead = false;                         // a task before it may still be running
  bool is_whole = false;                         // no other chunk reduces into the same buffers
  std::function<void()> planned;  // called once all of its instructions are, and only then
  std::optional<StagedUse> staged;
  bool is_routine = false;  // no policy is waiting for its time, so it may go in a batch
};

struct ChunkResult {
  std::exception_ptr error;
  double unblocked = 0;  // when the kernels before it had ended
  double staging = 0;
  double computing = 0;
  bool includes_start_up = false;  // in `computing`
  // The rest, but for compiling and sending results. Unknown if it queued behind another chunk, or
  // may include a start-up.
  std::optional<double> overhead;
};

// Compiles the kernel if need be, and plans one chunk: its launch, and what becomes of its results.
// `ended` runs in the strand, and never before this returns.
void run_chunk(const Engine& engine, ChunkOrder order, std::function<void(ChunkResult)> ended);

}  // namespace hetra::detail
