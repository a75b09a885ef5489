#pragma once

#include <hetra/error.hpp>

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <vector>

#include "memory/need.hpp"
#include "models/link_model.hpp"
#include "plan/residency.hpp"

namespace hetra::detail {

// Another device may have room, so the runtime tells this failure from the others.
class DoesNotFit : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

// An attempt to reserve a working set, with what it has learned so far.
struct Reservation {
  std::vector<Need> needs;
  std::vector<Replica*> replicas;  // one for each need, once it has succeeded
  std::size_t ceiling = SIZE_MAX;  // lowered when the driver refuses an allocation
  bool frugal = false;             // use nothing larger than it must be
};

// All that planning may know of a device.
class MemorySpace {
 public:
  virtual ~MemorySpace() = default;

  virtual std::string name() const = 0;
  // It is asked only once the device is wanted, and always gives the same.
  virtual std::size_t budget() = 0;
  virtual std::size_t largest_allocation() const = 0;
  // Whether it can copy from that device without the host.
  virtual bool reaches(DeviceId peer) const = 0;
  // Null when it is out of memory. Throws DeviceError for any other failure.
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;

  // For a trace.
  virtual void note_usage(std::size_t /*bytes*/) {}
  virtual void note_eviction(const Replica& /*replica*/) {}
};

// The memory of one device: its replicas, their budget, and eviction of the least recently used.
class DeviceStore {
 public:
  struct Traffic {
    std::atomic<std::uint64_t> received{0};
    std::atomic<std::uint64_t> sent{0};
    std::atomic<std::size_t> peak{0};
  };

  // Plans the copies that make a box current in a replica, or on the host.
  using Fetch = std::function<void(BufferState& buffer, Replica* to, const Box3& box)>;

  DeviceStore(DeviceId id, std::unique_ptr<MemorySpace> space, Fetch fetch)
      : id_(id), space_(std::move(space)), fetch_(std::move(fetch)) {}
  DeviceStore(const DeviceStore&) = delete;
  DeviceStore& operator=(const DeviceStore&) = delete;
  ~DeviceStore();

  // Reserves all of the needs or none. False: try again when an instruction has retired. Throws
  // DeviceError.
  bool reserve(Reservation& reservation);
  void release(Replica& replica);
  void free_if_useless(Replica& replica);

  DeviceId id() const { return id_; }
  bool reaches(const DeviceStore& peer) const { return space_->reaches(peer.id_); }
  std::size_t largest_allocation() const { return space_->largest_allocation(); }
  std::size_t budget() const { return space_->budget(); }
  std::size_t spare_bytes() const { return budget() - used_; }
  Traffic& traffic() { return traffic_; }
  LinkModel& link() { return link_; }
  const LinkModel& link() const { return link_; }

 private:
  enum class Room : std::uint8_t { made, later, never };

  void require_fit(const Reservation& reservation) const;
  Replica* find(const Need& need, bool frugal) const;
  std::vector<Box3> boxes_to_allocate(const Reservation& reservation) const;
  Room make_room(std::size_t target, const std::vector<Replica*>& own);
  bool allocate_missing(Reservation& reservation, const std::vector<Box3>& boxes);
  std::unique_ptr<Memory> allocate(std::size_t bytes);
  void absorb_neighbours(Replica& fresh);
  void evict(Replica& replica);
  void free(Replica& replica);
  void set_used(std::size_t bytes);

  const DeviceId id_;
  const std::unique_ptr<MemorySpace> space_;
  const Fetch fetch_;
  // Allocations that replicas have left, by size. Each launch with a reduction needs the same
  // again.
  std::multimap<std::size_t, std::unique_ptr<Memory>> unused_;
  std::size_t unused_bytes_ = 0;
  std::list<Replica> replicas_;  // the least recently used first
  std::size_t used_ = 0;
  Traffic traffic_;
  LinkModel link_;
};

}  // namespace hetra::detail
