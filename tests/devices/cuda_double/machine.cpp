#include "machine.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "execution/host_module.hpp"

namespace hetra::test::cuda {
namespace {

// A runtime with static lifetime calls the driver during exit, when the main thread has destroyed
// its thread-local variables. So these have no destructors, and the machine is never destroyed.
thread_local std::string_view current_call;
thread_local bool in_stream_work = false;

CudaDouble::Order order_from_environment() {
  const char* text = std::getenv("HETRA_CUDA_DOUBLE_ORDER");
  const std::string_view name = text == nullptr ? "alternating" : text;
  if (name == "forward") return CudaDouble::Order::forward;
  if (name == "reverse") return CudaDouble::Order::reverse;
  if (name == "alternating") return CudaDouble::Order::alternating;
  std::fprintf(stderr, "HETRA_CUDA_DOUBLE_ORDER is '%s', not forward, reverse or alternating\n",
               text);
  std::_Exit(EXIT_FAILURE);
}

// It runs after the program's static destructors.
__attribute__((destructor)) void fail_on_violations() {
  const std::vector<std::string> violations = machine().take_violations();
  if (violations.empty()) return;
  std::fflush(stdout);
  for (const auto& text : violations) std::fprintf(stderr, "CUDA double: %s\n", text.c_str());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Machine& machine() {
  static Machine* const instance = new Machine;
  return *instance;
}

void Machine::reset(const Settings& wanted) {
  const bool in_use = live_contexts() != 0;
  const std::lock_guard lock(mutex_);
  if (in_use) {
    violations_.emplace_back("a context was never released");
    return;
  }
  settings = wanted;
  initialised = false;
  if (!settings.order) settings.order = order_from_environment();
  launched_.clear();
  contexts_made_.clear();
  traffic_ = {};
  calls_.clear();
  failures_.clear();
  contexts_.clear();
  for (int gpu = 0; gpu < settings.gpus; ++gpu) contexts_.push_back({.gpu = gpu});
}

void Machine::set_order(Order order) {
  const std::lock_guard lock(mutex_);
  settings.order = order;
}

void Machine::fail_call(const std::string& name, int result, int skip) {
  const std::lock_guard lock(mutex_);
  failures_[name] = {result, skip};
}

void Machine::fail_work(int gpu, int skip) {
  const std::lock_guard lock(mutex_);
  contexts_.at(gpu).works_until_fault = skip;
}

int Machine::enqueue(CUstream stream, std::function<void()> work) {
  return call("cuLaunchHostFunc", Needs::working_context,
              [&] { push(stream, {std::move(work), true}); });
}

int Machine::current_gpu() const {
  return context_stack().empty() ? -1 : context_stack().back()->gpu;
}

int Machine::live_contexts() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(std::ranges::count_if(contexts_, [](auto& c) { return c.users > 0; }));
}

std::size_t Machine::pinned_bytes() const {
  const std::lock_guard lock(mutex_);
  std::size_t total = 0;
  for (const auto& [address, block] : allocations) total += block->pinned ? block->size : 0;
  return total;
}

int Machine::calls(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return calls_.contains(name) ? calls_.at(name) : 0;
}

std::vector<std::string> Machine::names_called() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  names.reserve(calls_.size());
  for (const auto& [name, count] : calls_) names.push_back(name);
  return names;
}

std::vector<CudaDouble::KernelLaunch> Machine::launches() const {
  const std::lock_guard lock(mutex_);
  return {launched_.begin(), launched_.end()};
}

int Machine::contexts_made(int gpu) const {
  const std::lock_guard lock(mutex_);
  return contexts_made_.contains(gpu) ? contexts_made_.at(gpu) : 0;
}

CudaDouble::Traffic Machine::take_traffic() {
  const std::lock_guard lock(mutex_);
  return std::exchange(traffic_, {});
}

void Machine::add_traffic(const Traffic& more) {
  const std::lock_guard lock(mutex_);
  traffic_.bytes += more.bytes;
  traffic_.busy_threads += more.busy_threads;
  traffic_.most_accesses_by_a_thread =
      std::max(traffic_.most_accesses_by_a_thread, more.most_accesses_by_a_thread);
  traffic_.child_grids += more.child_grids;
}

void Machine::fault(CUcontext context, const std::string& violation) {
  const std::lock_guard lock(mutex_);
  violations_.push_back(violation);
  context->error = CUDA_ERROR_ILLEGAL_ADDRESS;
}

std::vector<std::string> Machine::take_violations() {
  const std::lock_guard lock(mutex_);
  return std::exchange(violations_, {});
}

CUresult Machine::call(std::string_view name, Needs needs, const std::function<void()>& body) {
  const std::lock_guard lock(mutex_);
  current_call = name.substr(0, name.find("_v"));
  ++calls_[std::string(current_call)];
  if (const auto planned = failures_.find(std::string(current_call));
      planned != failures_.end() && planned->second.skip-- == 0) {
    return static_cast<CUresult>(failures_.extract(planned).mapped().result);
  }
  try {
    require(!in_stream_work, "a host function makes no CUDA call");
    if (needs >= Needs::init) require(initialised, "cuInit comes first");
    if (needs >= Needs::context) current();
    if (needs == Needs::working_context && current()->error != CUDA_SUCCESS)
      return current()->error;
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
}

void Machine::require(bool holds, const std::string& rule) {
  if (holds) return;
  violations_.push_back(std::string(current_call) + " broke the rule that " + rule);
  throw Refusal{CUDA_ERROR_NOT_PERMITTED};
}

ContextStack& Machine::context_stack() {
  thread_local ContextStack stack;
  return stack;
}

CUcontext Machine::current() {
  require(!context_stack().empty() && context_stack().back()->users > 0, "a context is current");
  return context_stack().back();
}

CUcontext Machine::context_of(CUdevice device) {
  require(device >= 0 && device < settings.gpus, "the device exists");
  return &contexts_[device];
}

std::size_t Machine::free_memory() {
  return settings.memory - settings.memory_of_others - current()->reserved;
}

bool Machine::next_launch_is_reversed() {
  last_was_reversed_ =
      settings.order == Order::alternating ? !last_was_reversed_ : settings.order == Order::reverse;
  return last_was_reversed_;
}

void Machine::record(KernelLaunch launch) {
  if (launched_.size() == 1000) launched_.pop_front();
  launched_.push_back(std::move(launch));
}

void Machine::retain(CUcontext context) {
  if (context->users++ > 0) return;
  ++contexts_made_[context->gpu];
  std::this_thread::sleep_for(settings.context_start_time);
}

void Machine::release(CUcontext context) {
  require(context->users > 0, "only a retained context is released");
  if (--context->users > 0) return;
  std::erase_if(allocations, [&](const auto& entry) { return entry.second->context == context; });
  std::erase_if(objects, [&](const auto& entry) {
    if (entry.second->context != context) return false;
    violations_.push_back("what " + entry.second->made_by + " made has leaked");
    return true;
  });
  *context = {.gpu = context->gpu};
  for (auto& other : contexts_) other.peers.erase(context);
}

void Machine::adopt(const std::shared_ptr<Object>& object) {
  object->context = current();
  object->made_by = current_call;
  objects[object.get()] = object;
}

std::shared_ptr<Allocation> Machine::allocation_at(CUdeviceptr address, std::size_t bytes) const {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  return AddressRange{start, allocation->size}.holds(address, bytes) ? allocation : nullptr;
}

void Machine::push(CUstream stream, Stream::Step step) {
  const auto target = get<Stream>(stream);
  for (const auto& used : step.uses)
    require(used->ready, "an allocation ends before its first use");
  for (const auto& used : step.uses) ++used->uses;
  target->steps.push_back(std::move(step));
  ++target->enqueued;
}

void Machine::drain(Stream& stream, std::uint64_t count) {
  CUctx_st& context = *stream.context;
  while (true) {
    stream_stepped_.wait(mutex_, [&] { return !stream.running || stream.finished >= count; });
    if (stream.finished >= count) break;
    const Stream::Step step = std::move(stream.steps.front());
    stream.steps.pop_front();
    if (step.awaited) {
      stream.running = true;
      try {
        drain(*step.awaited, step.position);
      } catch (const Refusal& refusal) {
        context.error = refusal.result;
      }
      stream.running = false;
    }
    if (step.is_work && context.works_until_fault >= 0 && context.works_until_fault-- == 0) {
      context.error = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (context.error == CUDA_SUCCESS && step.is_work) {
      stream.running = in_stream_work = true;
      mutex_.unlock();
      step.run();
      mutex_.lock();
      stream.running = in_stream_work = false;
    } else if (context.error == CUDA_SUCCESS) {
      step.run();
    }
    for (const auto& used : step.uses) --used->uses;
    ++stream.finished;
    stream_stepped_.notify_all();
  }
  if (context.error != CUDA_SUCCESS) throw Refusal{context.error};
}

}  // namespace hetra::test::cuda

extern "C" hetra::test::CudaDouble* hetra_cuda_double() { return &hetra::test::cuda::machine(); }
