#pragma once

#include <mutex>
#include <optional>
#include <utility>

namespace hetra::detail {

// A value that is made on first use, by any thread. If its constructor throws, the next use tries
// again, which std::call_once does not do reliably.
template <class T>
class Lazy {
 public:
  template <class... Arguments>
  T& get(Arguments&&... arguments) {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(std::forward<Arguments>(arguments)...);
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
};

}  // namespace hetra::detail
