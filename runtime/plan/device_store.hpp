#pragma once

#include <hetra/error.hpp>

#include <atomic>
#include <list>
#include <vector>

#include "memory/need.hpp"
#include "models/link_model.hpp"
#include "plan/residency.hpp"
#include "plan/transfers.hpp"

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

// The memory of one device: its replicas, their budget, and eviction of the least recently used.
class DeviceStore {
 public:
  struct Traffic {
    std::atomic<std::uint64_t> received{0};
    std::atomic<std::uint64_t> sent{0};
    std::atomic<std::size_t> peak{0};
  };

  // `budget` is asked only once the device is wanted, and always gives the same.
  DeviceStore(Device& device, int index, std::function<std::size_t()> budget, Transfers& transfers,
              Tracer* tracer)
      : device_(device),
        index_(index),
        budget_(std::move(budget)),
        transfers_(transfers),
        tracer_(tracer) {}
  DeviceStore(const DeviceStore&) = delete;
  DeviceStore& operator=(const DeviceStore&) = delete;
  ~DeviceStore();

  // Reserves all of the needs or none. False: try again when a chunk or a transfer has ended;
  // `write_backs` then has the copies that were started to make room. Throws DeviceError.
  bool reserve(Reservation& reservation, Arrivals& write_backs);
  void release(Replica& replica);
  void free_if_useless(Replica& replica);

  Device& device() const { return device_; }
  int index() const { return index_; }  // among the runtime's devices
  std::size_t budget() const { return budget_(); }
  std::size_t spare_bytes() const { return budget() - used_; }
  Traffic& traffic() { return traffic_; }
  LinkModel& link() { return link_; }
  const LinkModel& link() const { return link_; }

 private:
  enum class Room : std::uint8_t { made, later, never };

  void require_fit(const Reservation& reservation) const;
  Replica* find(const Need& need, bool frugal) const;
  std::vector<Box3> boxes_to_allocate(const Reservation& reservation) const;
  Room make_room(std::size_t target, const std::vector<Replica*>& own, Arrivals& write_backs);
  bool allocate_missing(Reservation& reservation, const std::vector<Box3>& boxes);
  void absorb_neighbours(Replica& fresh);
  void evict(Replica& replica);
  void free(Replica& replica);
  void set_used(std::size_t bytes);

  Device& device_;
  int index_;
  std::function<std::size_t()> budget_;
  Transfers& transfers_;
  Tracer* tracer_;
  std::list<Replica> replicas_;  // the least recently used first
  std::size_t used_ = 0;
  Traffic traffic_;
  LinkModel link_;
};

}  // namespace hetra::detail
