#include "machine.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace hetra::test::cuda {
namespace {

thread_local std::string current_call;
thread_local bool in_stream_work = false;

}  // namespace

Machine& machine() {
  static Machine instance;
  return instance;
}

Machine::~Machine() {
  for (const auto& text : violations_) std::fprintf(stderr, "CUDA double: %s\n", text.c_str());
  if (!violations_.empty()) std::_Exit(EXIT_FAILURE);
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
  launched.clear();
  calls_.clear();
  failures_.clear();
  contexts_.clear();
  for (int gpu = 0; gpu < settings.gpus; ++gpu) contexts_.push_back({.gpu = gpu});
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
  return launched;
}

std::vector<std::string> Machine::take_violations() {
  const std::lock_guard lock(mutex_);
  return std::exchange(violations_, {});
}

CUresult Machine::call(std::string_view name, Needs needs, const std::function<void()>& body) {
  const std::lock_guard lock(mutex_);
  current_call = name.substr(0, name.find("_v"));
  ++calls_[current_call];
  if (const auto planned = failures_.find(current_call);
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
  violations_.push_back(current_call + " broke the rule that " + rule);
  throw Refusal{CUDA_ERROR_NOT_PERMITTED};
}

std::vector<CUcontext>& Machine::context_stack() {
  thread_local std::vector<CUcontext> stack;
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
  return address + bytes <= start + allocation->size ? allocation : nullptr;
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
