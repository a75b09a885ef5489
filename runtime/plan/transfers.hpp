// Makes boxes current in a place, by the cheapest copies from wherever they are.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "plan/residency.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// Waits for a set of transfers.
class Arrivals : public std::enable_shared_from_this<Arrivals> {
 public:
  using Then = std::function<void(std::exception_ptr)>;
  static std::shared_ptr<Arrivals> make() { return std::make_shared<Arrivals>(); }

  // If the transfer is only in the way and not `needed`, its failure is not ours.
  void add(Transfer& transfer, bool needed = true);
  bool pending() const { return pending_ > 0; }
  // Runs `then` when all have ended, at once if they have, with the first error.
  void then(Then then);

 private:
  int pending_ = 0;
  std::exception_ptr error_;
  Then then_;
};

struct Transfer {
  std::shared_ptr<BufferState> buffer;
  Replica* from = nullptr;  // null: the host
  Replica* to = nullptr;
  Box3 box;
  std::vector<Arrivals::Then> waiters;
};

// Runs a function later, in the strand. Devices report through it.
using Post = std::function<void(std::function<void()>)>;

class Transfers {
 public:
  // `on_end` is called after each transfer, which may have left a replica free to evict.
  Transfers(Post post, std::function<void()> on_end, Tracer* tracer)
      : post_(std::move(post)), on_end_(std::move(on_end)), tracer_(tracer) {}

  // Starts what copies it takes to make `box` current in `to`, or on the host if that is null.
  void fetch(BufferState& buffer, Replica* to, const Box3& box, Arrivals& arrivals);
  bool idle() const { return in_flight_ == 0; }

 private:
  void begin(BufferState& buffer, Replica* from, Replica* to, const Box3& box, Arrivals& arrivals);
  void copy(const std::shared_ptr<Transfer>& transfer);
  void end(Transfer& transfer, const std::exception_ptr& error);

  Post post_;
  std::function<void()> on_end_;
  Tracer* tracer_;
  int in_flight_ = 0;
};

traced::BufferName traced_name(const BufferState& buffer);

// Appends `box`, joining it to a recent entry if together they make a box.
void append_joined(std::vector<Box3>& boxes, const Box3& box);

// The pieces of `box` whose holders satisfy `wanted`.
template <class Predicate>
std::vector<Box3> pieces_where(BufferState& buffer, const Box3& box, const Predicate& wanted) {
  std::vector<Box3> pieces;
  residency_of(buffer).directory.visit(box, [&](const Box3& piece, const Holders& holders) {
    if (wanted(holders)) append_joined(pieces, piece);
  });
  return pieces;
}

}  // namespace hetra::detail
