#include "idle_helpers.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <thread>

namespace hetra::detail {
namespace {

struct SharedLoop {
  int pieces;
  LoopHelpers::Piece run;
  const void* closure;  // valid only until every piece has ended
  std::atomic<int> next{0};
  std::atomic<int> ended{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;

  void take_pieces() {
    for (int piece = 0; (piece = next++) < pieces; ++ended) {
      try {
        run(closure, piece);
      } catch (...) {
        if (!failed.exchange(true)) error = std::current_exception();
      }
    }
  }
};

// A busy worker may come to it long after the loop has ended.
struct Offer : Job {
  std::shared_ptr<SharedLoop> loop;
};

}  // namespace

void IdleHelpers::share(int pieces, Piece run, const void* closure) {
  const auto loop = std::make_shared<SharedLoop>(pieces, run, closure);
  for (int others = std::min(pieces, workers_.cores()) - 1; others > 0; --others) {
    auto* offer = new Offer{{.priority = priority_}, loop};
    offer->run = [](Job& job) noexcept -> Job* {
      std::unique_ptr<Offer>(&static_cast<Offer&>(job))->loop->take_pieces();
      return nullptr;
    };
    workers_.push(*offer);
  }
  loop->take_pieces();
  while (loop->ended < pieces) std::this_thread::yield();
  if (loop->error) std::rethrow_exception(loop->error);
}

}  // namespace hetra::detail
