// The state behind the double. One mutex guards all of it.
#pragma once

#include <cuda.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "control.hpp"

// cuda.h leaves these types incomplete.
struct CUctx_st {  // NOLINT(readability-identifier-naming)
  int gpu = 0;
  int users = 0;
  CUresult error = CUDA_SUCCESS;  // sticky
  int works_until_fault = -1;
  std::size_t reserved = 0;  // bytes, those that pools keep included
  std::set<CUcontext> peers;
};

namespace hetra::test::cuda {

// Anything with a handle. The handle is its address.
struct Object {
  virtual ~Object() = default;
  CUcontext context = nullptr;
  std::string made_by;
};

struct Pool : Object {
  std::multiset<std::size_t> kept;  // freed blocks, which fit only requests of their own size
  bool keeps = false;
};

struct Allocation : Object {
  CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(bytes.get()); }

  std::unique_ptr<std::byte, decltype(&std::free)> bytes{nullptr, std::free};
  std::size_t size = 0;
  bool pinned = false;
  bool ready = true;  // a pool's allocation is not, until its stream reaches it
  int uses = 0;       // by work that is still queued
  Pool* pool = nullptr;
};

using Allocations = std::vector<std::shared_ptr<Allocation>>;

struct Stream : Object {
  struct Step {
    std::function<void()> run;
    bool is_work = false;  // it runs unlocked, and can fault
    Allocations uses;
    std::shared_ptr<Stream> awaited;  // that has to have run its first `position` steps
    std::uint64_t position = 0;
  };
  std::deque<Step> steps;
  std::uint64_t enqueued = 0;
  std::uint64_t finished = 0;
  bool running = false;
};

class ContextStack {
 public:
  bool empty() const { return size_ == 0; }
  CUcontext back() const { return contexts_.at(size_ - 1); }
  void push_back(CUcontext context) { contexts_.at(size_++) = context; }
  void pop_back() { --size_; }

 private:
  std::array<CUcontext, 16> contexts_{};
  std::size_t size_ = 0;
};

// Ends a call with an error.
struct Refusal {
  CUresult result;
};

enum class Needs : std::uint8_t { nothing, init, context, working_context };

class Machine final : public CudaDouble {
 public:
  Machine() { reset({}); }

  void reset(const Settings& wanted) override;
  void set_order(Order order) override;
  void fail_call(const std::string& name, int result, int skip) override;
  void fail_work(int gpu, int skip) override;
  int enqueue(CUstream stream, std::function<void()> work) override;
  int current_gpu() const override;
  int live_contexts() const override;
  std::size_t pinned_bytes() const override;
  int calls(const std::string& name) const override;
  std::vector<std::string> names_called() const override;
  int contexts_made(int gpu) const override;
  std::vector<KernelLaunch> launches() const override;
  Traffic take_traffic() override;
  std::vector<std::string> take_violations() override;

  // These two are for a kernel, which runs outside any call. A fault is a violation, and loses the
  // context.
  void fault(CUcontext context, const std::string& violation);
  void add_traffic(const Traffic& more);

  // The frame of every driver function. What follows it may be used only from within `body`.
  CUresult call(std::string_view name, Needs needs, const std::function<void()>& body);

  // Records a violation and refuses the call unless the rule `holds`.
  void require(bool holds, const std::string& rule);

  static ContextStack& context_stack();
  CUcontext current();
  CUcontext context_of(CUdevice device);
  void retain(CUcontext context);
  void release(CUcontext context);
  std::size_t free_memory();  // of the current context's GPU

  bool next_launch_is_reversed();
  void record(KernelLaunch launch);

  template <class T>
  std::shared_ptr<T> make() {
    auto object = std::make_shared<T>();
    adopt(object);
    return object;
  }

  // The live object behind a handle, which must belong to the current context.
  template <class T>
  std::shared_ptr<T> get(const void* handle) {
    const auto found = objects.find(handle);
    auto object = found == objects.end() ? nullptr : std::dynamic_pointer_cast<T>(found->second);
    require(object != nullptr, "the handle is alive");
    require(object->context == current(), "the handle's context is current");
    return object;
  }

  // Null unless one allocation holds all of the range.
  std::shared_ptr<Allocation> allocation_at(CUdeviceptr address, std::size_t bytes) const;

  void push(CUstream stream, Stream::Step step);
  // Runs the stream's first `count` steps, and refuses the call if its context fails.
  void drain(Stream& stream, std::uint64_t count);

  Settings settings;
  bool initialised = false;
  std::map<const void*, std::shared_ptr<Object>> objects;
  std::map<CUdeviceptr, std::shared_ptr<Allocation>> allocations;

 private:
  struct PlannedFailure {
    int result;
    int skip;
  };

  void adopt(const std::shared_ptr<Object>& object);

  mutable std::mutex mutex_;
  std::condition_variable_any stream_stepped_;
  std::deque<CUctx_st> contexts_;
  std::map<std::string, int> calls_;
  std::map<std::string, PlannedFailure> failures_;
  std::vector<std::string> violations_;
  std::map<int, int> contexts_made_;
  std::deque<KernelLaunch> launched_;
  bool last_was_reversed_ = true;
  Traffic traffic_;
};

Machine& machine();

}  // namespace hetra::test::cuda
