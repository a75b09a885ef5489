#include "coordinator/assignment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/traffic.hpp"
#include "plan/whereabouts.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

// One chunk arriving, one computing and one leaving.
constexpr int chunks_in_flight = 3;

bool does_not_fit(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DoesNotFit&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

bool fits(const Engine& engine, const Workload& workload, DeviceId device, Segment segment) {
  const DeviceStore* store = engine.stager.store(device);
  if (store == nullptr) return true;
  const ChunkNeeds needs = needs_for(engine, workload, device, segment);
  return needs.bytes() <= store->budget() && needs.largest_bytes() <= store->largest_allocation();
}

Assignment::Assignment(const Engine& engine, Terms terms, Ended ended)
    : engine_(engine),
      terms_(std::move(terms)),
      ended_(std::move(ended)),
      started_(engine.executor.now()),
      cursor_(terms_.segment.begin) {}

void Assignment::start(const Engine& engine, Terms terms, Ended ended) {
  std::make_shared<Assignment>(engine, std::move(terms), std::move(ended))->feed();
}

Index Assignment::pipeline_step() const {
  const Index size = terms_.segment.size();
  if (size == 1 || terms_.staged || terms_.expected.most_chunks < 2) return size;
  const DeviceStore& store = *engine_.stager.store(terms_.device);
  Pipeline pipeline{store.link(), 0, 0, terms_.expected, 0};
  for (const Need& need :
       needs_for(engine_, *terms_.workload, terms_.device, terms_.segment).needs) {
    const std::size_t missing = missing_bytes(&store, need);
    pipeline.bytes_in += static_cast<double>(missing);
    if (missing > 0) ++pipeline.buffers_in;
    if (std::ranges::count(terms_.send_to_host, need.buffer) == 0) continue;
    pipeline.bytes_out += bytes_written({&need, 1});
  }
  if (pipeline.bytes_in > 0) {
    // What even the first position needs cannot be hidden behind anything.
    for (const Need& need :
         needs_for(engine_, *terms_.workload, terms_.device, {cursor_, cursor_ + 1}).needs) {
      pipeline.bytes_in -= static_cast<double>(missing_bytes(&store, need));
    }
  }
  const Index chunks = pipeline.best_chunks();
  return (size + chunks - 1) / chunks;
}

Segment Assignment::next_chunk() const {
  const Workload& workload = *terms_.workload;
  Segment chunk{cursor_, std::min(terms_.segment.end, cursor_ + step_)};
  if (chunk.size() == 1 || terms_.staged || fits(engine_, workload, terms_.device, terms_.segment))
    return chunk;

  // The chunks in flight share what every chunk needs, and the rest of the budget equally.
  const auto bytes = [&](Segment segment) {
    return needs_for(engine_, workload, terms_.device, segment).bytes();
  };
  const std::size_t budget = engine_.stager.store(terms_.device)->budget();
  const std::size_t common = std::min(budget, bytes({cursor_, cursor_ + 1}));
  const std::size_t target = common + (budget - common) / (chunks_in_flight + 1);
  while (chunk.size() > 1 &&
         (bytes(chunk) > target || !fits(engine_, workload, terms_.device, chunk))) {
    chunk.end = chunk.begin + chunk.size() / 2;
  }
  return chunk;
}

void Assignment::feed() {
  try {
    if (step_ == 0) step_ = pipeline_step();
    while (!error_ && cursor_ < terms_.segment.end && in_flight_ < chunks_in_flight) {
      const Segment chunk = next_chunk();
      cursor_ = chunk.end;
      ++unplanned_;
      run(terms_.device, chunk, terms_.fallbacks);
    }
  } catch (...) {
    error_ = std::current_exception();
  }
  if (in_flight_ > 0) return;
  times_.unblocked = terms_.is_ahead ? std::max(started_, times_.unblocked) : started_;
  times_.elapsed = engine_.executor.now() - times_.unblocked;
  if (is_atypical_) times_.chunks = 0;
  engine_.strand.run([ended = std::move(ended_), error = std::move(error_), times = times_] {
    ended(error, times);
  });
}

void Assignment::run(DeviceId device, Segment segment, DeviceSet fallbacks) {
  const Workload& workload = *terms_.workload;
  fallbacks.remove(device);
  const bool is_own = device == terms_.device;
  const Surroundings around{workload.chunk(is_own ? terms_.segment : segment),
                            workload.chunk(is_own ? terms_.reach : segment)};
  ++in_flight_;
  const auto planned = [this] {
    if (--unplanned_ == 0 && cursor_ == terms_.segment.end && !error_) terms_.planned();
  };
  run_chunk(engine_,
            {&workload, device, workload.chunk(segment), around, terms_.send_to_host,
             terms_.is_ahead, segment.size() == workload.length(), planned,
             std::exchange(terms_.staged, {}), terms_.is_routine && segment == terms_.segment},
            [self = shared_from_this(), device, segment, fallbacks](const ChunkResult& result) {
              --self->in_flight_;
              AssignmentTimes& times = self->times_;
              if (times.chunks++ == 0) times.unblocked = result.unblocked;
              times.staging += result.staging;
              times.computing += result.computing;
              if (result.includes_start_up) self->is_atypical_ = true;
              if (!times.overhead) times.overhead = result.overhead;
              if (result.error && !fallbacks.empty() && does_not_fit(result.error)) {
                const DeviceId cpu = self->engine_.devices.cpu();
                const DeviceId other = fallbacks.contains(cpu) ? cpu : *fallbacks.begin();
                self->is_atypical_ = true;
                self->run(other, segment, fallbacks);
              } else if (result.error && !self->error_) {
                self->error_ = self->with_context(result.error, device);
              }
              self->feed();
            });
}

// What the program's own code threw stays as it is.
std::exception_ptr Assignment::with_context(std::exception_ptr error, DeviceId device) const {
  if (device == engine_.devices.cpu()) return error;
  try {
    std::rethrow_exception(error);
  } catch (const DeviceError& failure) {
    return std::make_exception_ptr(
        DeviceError(fmt::format("{} failed on {}: {}", describe(terms_.workload->label()),
                                engine_.devices[device].info().id(), failure.what())));
  } catch (...) {
    return error;
  }
}

}  // namespace hetra::detail
