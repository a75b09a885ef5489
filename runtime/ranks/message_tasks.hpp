// Puts this rank's ends of shipments into its graph. They are tasks that take no core.
#pragma once

#include <hetra/ownership.hpp>

#include <atomic>
#include <functional>
#include <span>

#include "memory/buffer_state.hpp"
#include "ranks/directory.hpp"
#include "ranks/local_parts.hpp"
#include "ranks/peers.hpp"

namespace hetra::detail {

class MessageTasks {
 public:
  MessageTasks(const LocalParts& local, Peers& peers) : local_(local), peers_(peers) {}

  // Every rank calls these for every shipment, so that they agree on the keys.
  void ship(BufferState& buffer, const Shipments& shipments);
  // Returns the new buffer that it arrives in, on the rank that gets it.
  BufferRef ship_aside(BufferState& buffer, const Shipment& shipment);

  // A task of the runtime's own, on this rank.
  void submit_chore(std::string_view name, std::span<const AccessRecord> accesses,
                    std::function<void()> body);

  MessageCount messages_sent() const { return sent_; }

 private:
  MessageQueue::Key key_for(const BufferState& buffer, const Shipment& shipment);
  void submit_message(MessageQueue::Key key, int peer, const AccessRecord& access);
  void start(Task& message, MessageQueue::Key key, int peer);
  void send(Task& task, MessageQueue::Key key, int to, const HostBox& contents);
  void arrived(Task& task, int from, const MessageQueue::Message& received);

  const LocalParts& local_;
  Peers& peers_;
  MessageCount sent_;
};

}  // namespace hetra::detail
