// Runs the threads of one block at a time, each on a fiber of its own.
#pragma once

#include <boost/context/fiber.hpp>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "host_module.hpp"

namespace hetra::test::cuda {

// A thread runs until it has to wait, and a warp until all its threads are at a barrier. No order
// that a GPU could choose takes two threads further apart.
class Block {
 public:
  explicit Block(bool is_reversed) : is_reversed_(is_reversed) {}

  // Calls `body` on each thread, and `on_barrier` whenever all have come to one. Throws Misuse.
  void run(std::size_t threads, const std::function<void()>& body,
           const std::function<void()>& on_barrier);

  // These are for the running thread.
  int thread() const { return running_; }
  const AddressRange& stack() const { return threads_[running_].stack; }
  void barrier(int line);
  std::uint64_t shuffle_down(unsigned mask, std::uint64_t bits, unsigned delta, int width);

 private:
  enum class State : std::uint8_t { ready, at_barrier, at_shuffle, ended };

  struct Thread {
    boost::context::fiber fiber;
    AddressRange stack;
    State state = State::ready;
    int line = 0;  // of its barrier
    unsigned mask = 0;
    unsigned source_lane = 0;
    std::uint64_t offered = 0;
    std::uint64_t received = 0;
  };

  void run_warp(std::size_t first);
  void start(Thread& thread);
  void wait(State state);
  static bool finish_shuffles(std::span<Thread> warp);
  bool open_barrier();

  bool is_reversed_;
  std::vector<Thread> threads_;
  const std::function<void()>* body_ = nullptr;
  int running_ = 0;
  boost::context::fiber scheduler_;  // where the running thread returns to
  std::exception_ptr failure_;
};

}  // namespace hetra::test::cuda
