#pragma once

#include <hetra/detail/shared_loop.hpp>

#include <utility>

#include "workers.hpp"

namespace hetra::detail {

// While it lives, the calling thread offers its very long inner loops to the other workers.
class IdleHelpers : public LoopHelpers {
 public:
  IdleHelpers(Workers& workers, int priority)
      : workers_(workers), priority_(priority), outer_(std::exchange(loop_helpers, this)) {}
  IdleHelpers(const IdleHelpers&) = delete;
  IdleHelpers& operator=(const IdleHelpers&) = delete;
  virtual ~IdleHelpers() { loop_helpers = outer_; }

  void share(int pieces, Piece run, const void* closure) override;

 private:
  Workers& workers_;
  int priority_;
  LoopHelpers* outer_;
};

}  // namespace hetra::detail
