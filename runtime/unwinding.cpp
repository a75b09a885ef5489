#include "unwinding.hpp"

#include "core.hpp"
#include "graph/scope.hpp"
#include "ranks/rank_group.hpp"
#include "workers/waits.hpp"

namespace hetra::detail {
namespace {

// A static runtime may be used after this thread's other objects have been destroyed.
struct WrappingRuntimes {
  ~WrappingRuntimes() { is_gone = true; }
  std::vector<std::weak_ptr<BufferRegistry>> registries;
  static inline thread_local bool is_gone = false;
};

thread_local WrappingRuntimes wrapping;

// `only` is one buffer, or null for all.
void settle_in_task(const BufferHeader* only) {
  const Running* running = Running::innermost();
  Task* const task = running != nullptr ? running->task() : nullptr;
  if (task == nullptr || task->scope == nullptr) return;
  const auto is_meant = [&](const BufferRef& buffer) {
    return only == nullptr || buffer.buffer() == only;
  };
  if (std::ranges::none_of(task->scope->borrowed, is_meant)) return;
  task->pool->runtime.load()->settle_children(*task);
}

void settle_in_program(BufferRegistry& registry, BufferState* only) {
  BufferRegistry::Settling settling(registry);
  Core* const core = settling.core();
  if (core == nullptr || Running::is_anywhere_in(core)) return;
  const std::vector<BufferRef>& buffers = settling.take_wrapped(only);
  if (buffers.empty()) return;
  if (!core->settle(buffers)) settling.give_up();
}

template <class Settle>
void if_safe(const Settle& settle) noexcept {
  if (RuntimeCall::is_under_way()) return;
  const RuntimeCall inside;
  try {
    settle();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The exception that is on its way is the one to report.
  }
}

}  // namespace

void note_wrapping(const std::shared_ptr<BufferRegistry>& registry) {
  before_error = settle_wrapped_memory;
  if (WrappingRuntimes::is_gone) return;
  auto& known = wrapping.registries;
  const auto is_same = [&](const auto& other) {
    return !other.owner_before(registry) && !registry.owner_before(other);
  };
  if (std::ranges::any_of(known, is_same)) return;
  std::erase_if(known, [](const auto& other) { return other.expired(); });
  known.push_back(registry);
}

void settle_wrapped_memory() noexcept {
  if_safe([] {
    settle_in_task(nullptr);
    if (WrappingRuntimes::is_gone) return;
    for (const auto& known : std::vector(wrapping.registries)) {
      if (const auto registry = known.lock()) settle_in_program(*registry, nullptr);
    }
  });
}

void settle_for_unwinding(BufferHeader& buffer) noexcept {
  if_safe([&] {
    auto& state = static_cast<BufferState&>(buffer);
    settle_in_task(&state);
    settle_in_program(*state.registry, &state);
  });
}

}  // namespace hetra::detail
