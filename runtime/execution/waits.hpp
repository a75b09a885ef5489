// Every way in which the program waits for tasks.
#pragma once

#include <memory>
#include <vector>

#include "graph/failures.hpp"
#include "graph/task.hpp"

namespace hetra::detail {

// Runtime::wait(), inside a task or outside.
void wait_for_all(Core& core);

// The same outside a task, but it returns what went wrong, earliest first.
std::vector<std::shared_ptr<Failure>> drain(Core& core);

// These two wait without taking any failure, and hand the memory back. The second returns false
// at once if a host view of this thread is in the way.
void await_children(Core& core, Task& task);
bool await_users(Core& core, std::span<const BufferRef> wrapped);

// With ranks, `result` is filled from the one that ran it.
void wait_for_task(Task& task, std::span<std::byte> result);

// Returns once the submitted view is open. If it throws, the view has been given up.
void wait_for_view(Task& view);
void close_view(Task& view);

}  // namespace hetra::detail
