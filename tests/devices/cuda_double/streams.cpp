// The driver's calls for streams and events.
#include "machine.hpp"

using namespace hetra::test::cuda;

namespace {

using Clock = std::chrono::steady_clock;

struct Event : Object {
  unsigned flags = 0;
  std::shared_ptr<Stream> stream;  // null until it is recorded
  std::uint64_t position = 0;
  Clock::time_point time;

  bool reached() const { return !stream || stream->finished >= position; }
};

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return machine().call(__func__, Needs::working_context, [&] {
    machine().require(flags == CU_STREAM_NON_BLOCKING,
                      "streams do not wait for the default stream");
    *stream = reinterpret_cast<CUstream>(machine().make<Stream>().get());
  });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return cuStreamCreate(stream, flags);
}

// The event may be another context's, and is taken as it was last recorded.
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto found = machine().objects.find(event);
    const auto* awaited =
        found == machine().objects.end() ? nullptr : dynamic_cast<Event*>(found->second.get());
    machine().require(awaited != nullptr && awaited->stream,
                      "an event is recorded before a stream waits for it");
    machine().push(stream,
                   {.run = [] {}, .awaited = awaited->stream, .position = awaited->position});
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return machine().call(__func__, Needs::context, [&] {
    const auto doomed = machine().get<Stream>(stream);
    machine().objects.erase(stream);
    machine().drain(*doomed, doomed->enqueued);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return machine().call(__func__, Needs::context, [&] {
    const auto awaited = machine().get<Stream>(stream);
    machine().drain(*awaited, awaited->enqueued);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return static_cast<CUresult>(machine().enqueue(stream, [=] { function(data); }));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto made = machine().make<Event>();
    made->flags = flags;
    *event = reinterpret_cast<CUevent>(made.get());
  });
}

CUresult cuEventDestroy(CUevent event) {
  return machine().call(__func__, Needs::context,
                        [&] { machine().objects.erase(machine().get<Event>(event).get()); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto recorded = machine().get<Event>(event);
    recorded->stream = machine().get<Stream>(stream);
    // On an idle stream it happens at once, so that whatever the host does next is timed.
    const bool is_idle = recorded->stream->finished == recorded->stream->enqueued;
    machine().push(stream, {[recorded, is_idle, now = Clock::now()] {
                     recorded->time = is_idle ? now : Clock::now();
                   }});
    recorded->position = recorded->stream->enqueued;
  });
}

CUresult cuEventQuery(CUevent event) {
  return machine().call(__func__, Needs::working_context, [&] {
    if (!machine().get<Event>(event)->reached()) throw Refusal{CUDA_ERROR_NOT_READY};
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return machine().call(__func__, Needs::context, [&] {
    const auto awaited = machine().get<Event>(event);
    machine().require((awaited->flags & CU_EVENT_BLOCKING_SYNC) != 0, "a wait does not spin");
    if (awaited->stream) machine().drain(*awaited->stream, awaited->position);
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto time_of = [](CUevent handle) {
      const auto event = machine().get<Event>(handle);
      machine().require((event->flags & CU_EVENT_DISABLE_TIMING) == 0, "the event keeps time");
      machine().require(event->stream && event->reached(), "the event has happened");
      return event->time;
    };
    *milliseconds = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}
