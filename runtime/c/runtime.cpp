// The runtime and the futures of hetra.h.
#include "arguments.hpp"
#include "support/running.hpp"

namespace c = hetra::detail::c;

namespace hetra::detail::c {
namespace {

hetra_status start(const char* call, hetra_runtime** runtime, int* argc, char** argv,
                   std::optional<int> communicator) {
  return guarded(call, [&] {
    hetra_runtime*& made = cleared(runtime, "the place for the runtime");
    if (argc != nullptr && *argc > 0 && argv == nullptr) refuse_null("argv");
    Config config =
        argc != nullptr && *argc > 0 ? Config::from_args(*argc, argv) : Config::from_environment();
    config.communicator = communicator;
    made = new hetra_runtime(config);
  });
}

}  // namespace

}  // namespace hetra::detail::c

hetra_status hetra_start(hetra_runtime** runtime, int* argc, char** argv) {
  return c::start(__func__, runtime, argc, argv, std::nullopt);
}

hetra_status hetra_start_on(hetra_runtime** runtime, int* argc, char** argv, int communicator) {
  return c::start(__func__, runtime, argc, argv, communicator);
}

hetra_status hetra_stop(hetra_runtime* runtime) {
  return c::guarded(__func__, [&] {
    hetra_runtime& own = c::given(runtime, "the runtime");
    if (hetra::detail::Running::innermost() != nullptr) c::refuse("a task cannot stop a runtime");
    const std::unique_ptr<hetra_runtime> owner(&own);
    for (const auto& dependant : own.dependants) {
      if (const auto object = dependant.lock()) object->reset();
    }
    own.runtime.wait();
  });
}

hetra_status hetra_wait(hetra_runtime* runtime) {
  return c::guarded(__func__, [&] { c::given(runtime, "the runtime").runtime.wait(); });
}

int hetra_rank(const hetra_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime.rank() : -1;
}

int hetra_ranks(const hetra_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime.ranks() : -1;
}

double hetra_seconds(const hetra_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime.seconds() : -1;
}

hetra_status hetra_get(hetra_future* future) {
  return c::guarded(__func__, [&] { c::given(future, "the future").task.wait({}); });
}

hetra_status hetra_ready(const hetra_future* future, int* is_ready) {
  return c::guarded(__func__, [&] {
    c::given(is_ready, "the place for the answer") =
        c::given(future, "the future").task.ready() ? 1 : 0;
  });
}

hetra_status hetra_cancel(hetra_future* future, int* is_cancelled) {
  return c::guarded(__func__, [&] {
    const bool was_in_time = c::given(future, "the future").task.cancel();
    if (is_cancelled != nullptr) *is_cancelled = was_in_time ? 1 : 0;
  });
}

void hetra_free_future(hetra_future* future) { delete future; }
