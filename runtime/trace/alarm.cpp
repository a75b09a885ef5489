#include "trace/alarm.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <mutex>

namespace hetra::detail {

// Reused and never freed, so that a signal handler can walk the list without a lock.
struct Alarm::State {
  sem_t bell{};
  std::atomic<pid_t> owner{0};  // a forked child has the list, but none of the writers
  std::atomic<bool> is_last{false};
  std::atomic<bool> is_finished{false};
  State* next = nullptr;
};

namespace {

constexpr std::array fatal_signals{SIGABRT, SIGBUS,  SIGFPE,  SIGHUP,  SIGILL,
                                   SIGINT,  SIGPIPE, SIGSEGV, SIGTERM, SIGXCPU};

std::atomic<Alarm::State*> alarms{nullptr};
std::mutex alarms_mutex;

// Calls only what is safe in a signal handler. The wait is limited, since the thread that crashed
// may hold a lock that a writer needs.
void finish_traces() {
  const pid_t process = getpid();
  int milliseconds_left = 5000;
  for (Alarm::State* state = alarms; state != nullptr; state = state->next) {
    if (state->owner != process) continue;
    state->is_last = true;
    sem_post(&state->bell);
    const timespec millisecond{0, 1'000'000};
    while (!state->is_finished && --milliseconds_left > 0) nanosleep(&millisecond, nullptr);
  }
}

void on_fatal_signal(int number) {
  finish_traces();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// After the program's static objects, one of which may be the runtime, have been destroyed.
[[gnu::destructor]] void finish_traces_at_exit() { finish_traces(); }

}  // namespace

// PoCL's compiler installs handlers that pass a signal on to the earlier ones.
SignalCatcher::SignalCatcher() {
  for (const int number : fatal_signals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action = {};
    action.sa_handler = on_fatal_signal;
    action.sa_flags = SA_ONSTACK;
    sigaction(number, &action, nullptr);
  }
  sigaction(SIGABRT, nullptr, &on_abort_);
}

// It does so by returning, and abort() calls no second handler.
SignalCatcher::~SignalCatcher() { sigaction(SIGABRT, &on_abort_, nullptr); }

Alarm::Alarm() {
  const std::scoped_lock lock(alarms_mutex);
  state_ = alarms;
  while (state_ != nullptr && state_->owner != 0) state_ = state_->next;
  if (state_ == nullptr) {
    state_ = new State{.next = alarms};
    sem_init(&state_->bell, 0, 0);
    alarms = state_;
  }
  state_->is_last = state_->is_finished = false;
  state_->owner = getpid();
}

Alarm::~Alarm() {
  const std::scoped_lock lock(alarms_mutex);
  state_->is_finished = true;
  state_->owner = 0;
}

void Alarm::ring() { sem_post(&state_->bell); }

void Alarm::ring_last() {
  state_->is_last = true;
  ring();
}

bool Alarm::sleep(std::chrono::seconds longest) {
  timespec deadline{};
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += longest.count();
  sem_clockwait(&state_->bell, CLOCK_MONOTONIC, &deadline);
  while (sem_trywait(&state_->bell) == 0) {
  }
  return !state_->is_last;
}

void Alarm::confirm_finished() { state_->is_finished = true; }

bool Alarm::is_finished() const { return state_->is_finished; }

}  // namespace hetra::detail
