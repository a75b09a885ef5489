#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "memory/buffer_part.hpp"
#include "plan/device_store.hpp"
#include "plan/transfers.hpp"

namespace hetra::detail {

// Data that is in place for one chunk, and cannot be evicted.
struct Lease {
  std::vector<Need> needs;
  std::vector<Replica*> replicas;  // one for each need; none on the host
};

// Keeps the copies of every buffer coherent, box by box. It has no threads and no locks: it is
// called from one strand, to which `post` leads back.
class Stager {
 public:
  using Staged = std::function<void(Lease, std::exception_ptr)>;
  using Ended = std::function<void(std::exception_ptr)>;

  // `budget_of` gives the bytes that may be used on a device. The CPU uses the host's memory.
  Stager(std::span<Device* const> devices, const std::function<std::size_t(int)>& budget_of,
         Post post, Tracer* tracer);

  // Makes the reads current on `device`, and that the only holder of the writes. The graph has
  // already ordered this after every access that conflicts with it.
  void stage(int device, std::vector<Need> needs, Staged staged);
  void stage_on_host(std::vector<Need> needs, Ended ended);
  // Brings the reads ahead of time, unless something would have to be evicted for them.
  void prefetch(int device, std::vector<Need> needs, std::function<void()> ended);
  // The chunk has ended.
  void release(const Lease& lease);

  // Whether the host went on to read what devices wrote before. Asked once for each launch.
  enum class HostInterest : std::uint8_t { none, last_time, every_time };
  static HostInterest predict_host_read(BufferState& buffer);
  void send_to_host(BufferState& buffer, const Box3& box, Arrivals& arrivals);

  // Makes the host the only holder of these boxes, or of all wrapped memory that it may write.
  void hand_back(std::vector<BufferPart> parts, Ended ended);
  void hand_back_wrapped(Ended ended);
  void lend(BufferState& buffer);
  bool anything_lent() const { return lent_count_ > 0; }  // from any thread

  void discard(BufferState& buffer);
  void when_idle(std::function<void()> then);

  DeviceStore* store(int device) const;  // null for the CPU

 private:
  struct Request {
    Reservation reservation;
    Staged staged;
  };
  struct Lane {
    std::unique_ptr<DeviceStore> store;
    std::deque<std::shared_ptr<Request>> waiting;  // for room, in order, so that none starves
  };

  void admit_waiting();
  bool admit(Lane& lane);
  void fetch(const std::shared_ptr<Request>& request);
  void commit(const std::shared_ptr<Request>& request);
  void fail(Request& request, std::exception_ptr error);

  Transfers transfers_;
  std::vector<Lane> lanes_;
  bool admitting_ = false;
  bool admit_again_ = false;
  std::vector<std::shared_ptr<BufferState>> lent_;
  std::atomic<int> lent_count_{0};
  std::function<void()> on_idle_;
};

}  // namespace hetra::detail
