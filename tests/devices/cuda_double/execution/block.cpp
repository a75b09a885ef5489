#include "block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <utility>

#include "misuse.hpp"

namespace hetra::test::cuda {
namespace {

namespace context = boost::context;

constexpr std::size_t warp_size = 32;

// Mapping a stack costs far more than a thread's work, so each host thread keeps those it has made.
class Stacks {
 public:
  static context::stack_context allocate() {
    auto& free = own().free_;
    if (free.empty()) return own().source_.allocate();
    const context::stack_context stack = free.back();
    free.pop_back();
    return stack;
  }
  static void deallocate(context::stack_context& stack) { own().free_.push_back(stack); }

  // What a fiber hands its stack back to.
  struct Handle {
    static void deallocate(context::stack_context& stack) { Stacks::deallocate(stack); }
  };

 private:
  ~Stacks() {
    for (context::stack_context& stack : free_) source_.deallocate(stack);
  }
  static Stacks& own() {
    thread_local Stacks stacks;
    return stacks;
  }

  context::protected_fixedsize_stack source_{std::size_t{256} << 10};
  std::vector<context::stack_context> free_;
};

}  // namespace

void Block::run(std::size_t threads, const std::function<void()>& body,
                const std::function<void()>& on_barrier) {
  body_ = &body;
  threads_.resize(threads);
  for (Thread& thread : threads_) thread.state = State::ready;
  const std::size_t warps = (threads + warp_size - 1) / warp_size;
  while (true) {
    for (std::size_t at = 0; at < warps; ++at)
      run_warp((is_reversed_ ? warps - 1 - at : at) * warp_size);
    if (!open_barrier()) return;
    on_barrier();
  }
}

void Block::run_warp(std::size_t first) {
  const auto warp =
      std::span(threads_).subspan(first, std::min(warp_size, threads_.size() - first));
  do {
    for (std::size_t at = 0; at < warp.size(); ++at) {
      const std::size_t lane = is_reversed_ ? warp.size() - 1 - at : at;
      Thread& thread = warp[lane];
      if (thread.state != State::ready) continue;
      running_ = static_cast<int>(first + lane);
      if (!thread.fiber) start(thread);
      thread.fiber = std::move(thread.fiber).resume();
      if (failure_) std::rethrow_exception(failure_);
    }
  } while (finish_shuffles(warp));
}

void Block::start(Thread& thread) {
  const context::stack_context stack = Stacks::allocate();
  thread.stack = {reinterpret_cast<std::uintptr_t>(stack.sp) - stack.size, stack.size};
  thread.fiber = {std::allocator_arg, context::preallocated(stack.sp, stack.size, stack),
                  Stacks::Handle{}, [this, &thread](context::fiber&& scheduler) {
                    scheduler_ = std::move(scheduler);
                    try {
                      (*body_)();
                    } catch (const Misuse&) {
                      failure_ = std::current_exception();
                    }
                    thread.state = State::ended;
                    return std::move(scheduler_);
                  }};
}

void Block::wait(State state) {
  threads_[running_].state = state;
  scheduler_ = std::move(scheduler_).resume();
}

void Block::barrier(int line) {
  threads_[running_].line = line;
  wait(State::at_barrier);
}

bool Block::open_barrier() {
  const auto waiting = std::ranges::find(threads_, State::at_barrier, &Thread::state);
  if (waiting == threads_.end()) return false;
  const int line = waiting->line;
  for (Thread& thread : threads_) {
    if (thread.state != State::at_barrier || thread.line != line)
      throw Misuse(fmt::format("all threads of a block reach the barrier in line {}", line));
    thread.state = State::ready;
  }
  return true;
}

std::uint64_t Block::shuffle_down(unsigned mask, std::uint64_t bits, unsigned delta, int width) {
  const auto lanes = static_cast<unsigned>(width);
  if (!std::has_single_bit(lanes) || lanes > warp_size)
    throw Misuse("a shuffle's width is a power of two up to 32");
  const unsigned lane = running_ % warp_size;
  if ((mask >> lane & 1) == 0) throw Misuse("a shuffle's mask names the thread that calls it");
  Thread& thread = threads_[running_];
  thread.mask = mask;
  thread.offered = bits;
  thread.source_lane = delta < lanes - lane % lanes ? lane + delta : lane;
  wait(State::at_shuffle);
  return thread.received;
}

// Threads that have ended need not take part, but then they have no value to give.
bool Block::finish_shuffles(std::span<Thread> warp) {
  bool any_waits = false;
  for (const Thread& first : warp) {
    if (first.state != State::at_shuffle) continue;
    any_waits = true;
    unsigned present = 0;
    unsigned awaited = 0;
    for (std::size_t lane = 0; lane < warp.size(); ++lane) {
      const Thread& other = warp[lane];
      if (other.state == State::at_shuffle && other.mask == first.mask) present |= 1U << lane;
      if (other.state != State::ended) awaited |= first.mask & 1U << lane;
    }
    if (present != awaited) continue;
    for (std::size_t lane = 0; lane < warp.size(); ++lane) {
      if ((present >> lane & 1) == 0) continue;
      if ((present >> warp[lane].source_lane & 1) == 0)
        throw Misuse("a shuffle reads from a thread that takes part in it");
      warp[lane].received = warp[warp[lane].source_lane].offered;
      warp[lane].state = State::ready;
    }
    return true;
  }
  if (any_waits) throw Misuse("all threads in a shuffle's mask reach it, with the same mask");
  return false;
}

}  // namespace hetra::test::cuda
