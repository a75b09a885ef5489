#pragma once

#include <hetra/buffer.hpp>
#include <hetra/detail/task_handle.hpp>
#include <hetra/view.hpp>

#include <utility>

namespace hetra {

// Lets the program touch a buffer between tasks. Later tasks that conflict with the access wait
// until the view is destroyed.
template <class T, int Rank = 1>
class HostView : public View<T, Rank> {
 public:
  HostView(View<T, Rank> view, Buffer<T, Rank> buffer, detail::TaskHandle task)
      : View<T, Rank>(view), buffer_(std::move(buffer)), task_(std::move(task)) {}
  HostView(HostView&&) noexcept = default;
  HostView& operator=(HostView&&) = delete;
  ~HostView() { task_.close_view(); }

 private:
  Buffer<T, Rank> buffer_;
  detail::TaskHandle task_;
};

}  // namespace hetra
