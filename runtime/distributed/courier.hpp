// Puts this rank's ends of shipments into its graph. They are tasks that take no core.
#pragma once

#include <hetra/ownership.hpp>

#include <atomic>
#include <functional>
#include <span>

#include "data/buffer_state.hpp"
#include "distributed/directory.hpp"
#include "distributed/peers.hpp"

namespace hetra::detail {

// Marks the runtime's own tasks, which cancel() leaves alone.
extern const ClosureType chore_type;

class Courier {
 public:
  Courier(Core& core, Peers& peers) : core_(core), peers_(peers) {}

  // Every rank calls these for every shipment, so that they agree on the keys.
  void ship(BufferState& buffer, const Shipments& shipments);
  // Returns the new buffer that it arrives in, on the rank that gets it.
  BufferRef ship_aside(BufferState& buffer, const Shipment& shipment);

  // A task of the runtime's own, on this rank.
  void submit_chore(std::string_view name, std::span<const AccessRecord> accesses,
                    std::function<void()> body);

  // For the dispatcher: the message's data is on the host.
  void start(Task& message);

  MessageCount messages_sent() const { return sent_; }

 private:
  Mail::Key key_for(const BufferState& buffer, const Shipment& shipment);
  void submit_message(Mail::Key key, int peer, const AccessRecord& access);
  void send(Task& task, Mail::Key key, int to, const HostBox& contents);
  void arrived(Task& task, int from, const Mail::Letter& letter);

  Core& core_;
  Peers& peers_;
  MessageCount sent_;
};

}  // namespace hetra::detail
