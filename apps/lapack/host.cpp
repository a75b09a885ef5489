#include "host.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>

namespace hetra::lapack {
namespace {

void say(std::string_view message) { fmt::print(stderr, "hetra_lapack: {}\n", message); }

Index setting(const char* name, Index otherwise) {
  const char* const found = std::getenv(name);
  const std::string_view text = found == nullptr ? "" : found;
  if (text.empty()) return otherwise;
  Index value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc{} && end == text.end() && value >= 0) return value;
  say(fmt::format("{}: '{}' is not a whole number of 0 or more, so it is {}", name, text,
                  otherwise));
  return otherwise;
}

Config config_for_lapack() {
  Config config = Config::from_environment();
  // Each rank of an MPI program has its own matrices, and may make other calls than the rest.
  config.alone = true;
  config.on_warning = [](const std::string& warning) { say("warning: " + warning); };
  if (config.dry_run) throw UsageError("HETRA_DRY_RUN would leave the program without results");
  return config;
}

struct Started {
  Runtime runtime{config_for_lapack()};
  dense::Solver solver = dense::Solver(runtime, {setting("HETRA_LAPACK_BLOCK", 0)}).unchecked();
};

// One call at a time has the runtime, and all others go to the next library. Those are the tiles'
// own calls, whichever thread makes them, and calls from threads that have a core of their own. It
// is never given back once the runtime has failed to start or has ended, nor in a child of fork(),
// which has none of the runtime's threads.
std::atomic<bool> is_taken = false;
Started* started = nullptr;

// Ending the runtime stores its models and completes its trace.
void end_runtime() {
  if (!is_taken.exchange(true)) delete std::exchange(started, nullptr);
}

bool start_runtime() {
  try {
    started = new Started;
  } catch (const std::exception& error) {
    say(fmt::format("{}; all calls go to the next library", error.what()));
    return false;
  }
  pthread_atfork(nullptr, nullptr, [] { is_taken = true; });
  std::atexit(end_runtime);
  return true;
}

}  // namespace

bool run_on_hetra(double flops, const std::function<void(Call&)>& work) noexcept {
  static const double least_flops = 2 * std::pow(setting("HETRA_LAPACK_THRESHOLD", 1000), 3) / 3;
  if (flops < least_flops || dense::is_inside_tile() || is_taken.exchange(true)) return false;
  if (started == nullptr && !start_runtime()) return false;
  Call call{started->runtime, started->solver};
  try {
    work(call);
    call.runtime.wait();
  } catch (const std::exception& error) {
    // LAPACK has no value of `info` for this, and a program that went on would use garbage.
    if (call.has_begun) {
      say(fmt::format("{}; the call cannot be completed", error.what()));
      std::abort();
    }
  }
  is_taken = false;
  return call.has_begun;
}

void* next_routine(const char* name) noexcept {
  if (void* const found = dlsym(RTLD_NEXT, name)) return found;
  say(fmt::format("no library after this one has {}", name));
  std::abort();
}

}  // namespace hetra::lapack
