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

inline HostBox host_box_of(const BufferState& buffer, const Box3& box) {
  return {buffer.host, buffer.strides, buffer.element_size, box};
}

class MessageTasks {
 public:
  MessageTasks(const LocalParts& local, Peers& peers) : local_(local), peers_(peers) {}

  // Both ends of a shipment call these, in the same order, so that they agree on the keys.
  void ship(BufferState& buffer, const Shipments& shipments);
  // Returns the new buffer that it arrives in, on the rank that gets it.
  BufferRef ship_aside(BufferState& buffer, const Shipment& shipment);

  // It leaves out what this rank sends to itself.
  void exchange(std::span<const RankAndBuffer> sends, std::span<const RankAndBuffer> receives);

  // A task of the runtime's own, on this rank.
  TaskRef submit_chore(std::string_view name, std::span<const AccessRecord> accesses,
                       std::function<void()> body);

  MessageCount messages_sent() const { return sent_; }
  MessageCount messages_received() const { return received_; }

 private:
  // The other end of a shipment.
  using Partner = MessageQueue::Recipient;
  using Block = DeviceMessages::Block;

  Partner enter(const BufferState& buffer, const Shipment& shipment);
  void send_down_trees(BufferState& buffer, const Box3& box, std::span<const Partner> to);
  BufferRef receive_aside(BufferState& buffer, const Box3& box, Partner from);
  void fill_in(BufferState& buffer, const Shipment& shipment, Partner from);
  // Only a message that is sent may have several partners.
  void submit_message(std::span<const Partner> partners, const AccessRecord& access);
  void start(Task& message, std::span<const Partner> partners);
  // Without a block, the contents are in the host's memory.
  void post(Task& message, std::span<const Partner> partners, const Block& block);
  void send(Task& task, std::span<const Partner> to, const MessageQueue::Contents& contents);
  void take_through_host(Task& message, int from, MessageQueue::Message received);
  void arrived(Task& task, int from, const MessageQueue::Message& received);

  const LocalParts& local_;
  Peers& peers_;
  MessageCount sent_;
  MessageCount received_;
};

}  // namespace hetra::detail
