#pragma once

#include <hetra/detail/task_handle.hpp>
#include <hetra/error.hpp>

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace hetra {

// The end of one task and its children, and what it returned. Dropping a future does not wait.
template <class T = void>
class Future {
 public:
  using Result =
      std::conditional_t<std::is_void_v<T>, std::nullptr_t, std::shared_ptr<std::optional<T>>>;

  Future() = default;
  explicit Future(detail::TaskHandle task, Result result = {})
      : task_(std::move(task)), result_(std::move(result)) {}

  // Whether get() would return without waiting for the task.
  bool ready() const { return task_.ready(); }

  // Waits for this task alone, and hands back the wrapped memory that it used.
  // Throws what it threw, or what made the runtime skip it.
  // A result can be taken once. With several ranks, all call it, and all get the same.
  T get() {
    if constexpr (std::is_void_v<T>) {
      task_.wait({});
    } else {
      constexpr bool can_be_sent = std::is_trivially_copyable_v<std::optional<T>>;
      task_.wait({reinterpret_cast<std::byte*>(result_.get()),
                  can_be_sent && result_ ? sizeof *result_ : 0});
      if (!result_) throw UsageError("the future's result was already taken");
      if (!*result_ || (!can_be_sent && task_.ran_on_one_rank())) {
        throw UsageError(
            "the task ran on one rank, and its result reaches the others only if it is trivially "
            "copyable and the program's thread takes it while the runtime lives");
      }
      return std::move(**std::exchange(result_, nullptr));
    }
  }

  // True if the task had not started, and now never will. Tasks that read its output are skipped.
  bool cancel() { return task_.cancel(); }

 private:
  detail::TaskHandle task_;
  Result result_;
};

}  // namespace hetra
