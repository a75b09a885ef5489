#include "unobserved.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "core.hpp"

namespace hetra::detail {
namespace {

// Processes are noted because a child of fork() has a copy of this, and none of the failures.
struct ExitWatch {
  std::mutex mutex;
  std::map<Core*, pid_t> runtimes;
  std::atomic<pid_t> failed_process{0};
};

ExitWatch& exit_watch() {
  static auto& watch = *new ExitWatch;
  return watch;
}

void on_process_exit(int status, void* /*nothing*/) {
  ExitWatch& watch = exit_watch();
  if (const std::unique_lock lock(watch.mutex, std::try_to_lock); lock) {
    for (const auto& [core, process] : watch.runtimes) {
      // What a handler refers to may have been destroyed by now.
      if (process == getpid() && !core->config().on_unobserved_failure)
        report_unobserved(*core, core->failures_so_far());
    }
  }
  if (status != 0 || watch.failed_process != getpid()) return;
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

// It is registered while the library loads, and so runs after the program's own destructors and
// handlers, which _exit() would skip.
[[maybe_unused]] const int is_registered = on_exit(on_process_exit, nullptr);

}  // namespace

void report_unobserved(const Core& core, std::span<const std::shared_ptr<Failure>> failures) {
  for (const auto& failure : failures) {
    Cause& cause = *failure->cause;
    if (cause.is_cancellation || cause.observed.exchange(true)) continue;
    if (core.config().on_unobserved_failure) {
      core.config().on_unobserved_failure(cause.error);
      continue;
    }
    const std::string message = message_of(cause.error);
    const bool names_task = message.find(cause.task) != std::string::npos;
    std::fputs(fmt::format("hetra: nothing waited for this failure: {}{}\n",
                           names_task ? "" : cause.task + ": ", message)
                   .c_str(),
               stderr);
    exit_watch().failed_process = getpid();
  }
}

void watch_until_exit(Core& core) {
  const std::scoped_lock lock(exit_watch().mutex);
  exit_watch().runtimes[&core] = getpid();
}

void stop_watching(Core& core) {
  const std::scoped_lock lock(exit_watch().mutex);
  exit_watch().runtimes.erase(&core);
}

}  // namespace hetra::detail
