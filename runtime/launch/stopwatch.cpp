#include "launch/stopwatch.hpp"

#include <algorithm>

namespace hetra::detail {

Stopwatch::~Stopwatch() {
  if (!pieces_ || is_spoilt_ || launches_ == 0) return;
  const std::scoped_lock lock(pieces_->mutex);
  PieceSet::Times& times = pieces_->times[device_];
  times.seconds += seconds_;
  times.items += items_;
  times.most_items = std::max(times.most_items, items_);
  times.launches += launches_;
}

void Stopwatch::start(double now) {
  if (!started_) started_ = now;
}

void Stopwatch::add_launch(double seconds) {
  seconds_ += seconds;
  ++launches_;
}

}  // namespace hetra::detail
