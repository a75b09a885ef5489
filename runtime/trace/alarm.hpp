#pragma once

#include <chrono>
#include <csignal>

namespace hetra::detail {

// From now on, a signal that would end the process lets the writers finish first, as exit() does.
// One that the program handles or ignores is left alone. Drivers are to be loaded while this lives.
class SignalCatcher {
 public:
  SignalCatcher();
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;
  ~SignalCatcher();

 private:
  struct sigaction on_abort_{};
};

// What a trace's writer sleeps on, and how a process that is about to end finds it.
class Alarm {
 public:
  Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  void ring();
  void ring_last();

  // For the writer. False once it is to finish the file, which it then confirms.
  bool sleep(std::chrono::seconds longest);
  void confirm_finished();
  bool is_finished() const;

  struct State;

 private:
  State* state_;
};

}  // namespace hetra::detail
