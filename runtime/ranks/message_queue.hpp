// Matches messages by keys of 64 bits, whatever their order and size, over a Transport.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device.hpp"
#include "memory/host_box.hpp"
#include "transport.hpp"

namespace hetra::detail {

// A message is an envelope, and then its contents in parts, unless they fit inside. A part that
// nobody expects yet stays with its sender, so it takes no memory here.
//
// Messages that are queued for one rank at the same time travel together. Envelopes that enclose
// their contents make a bundle. Larger ones become the contents of one further message, so that
// they share its handshake, and its receiver does not block while it arrives.
class MessageQueue {
 public:
  using Key = std::uint64_t;
  // Messages with this key go to the handler at once.
  static constexpr Key notice = 0;
  // With both, an envelope stays under the size up to which MPI libraries send at once.
  static constexpr std::size_t most_enclosed = 2048;
  // A larger message can go straight from its buffer, whereas joining copies it at both ends.
  static constexpr std::size_t most_joined = std::size_t{16} << 10;
  static constexpr std::size_t longest_note = 1500;

  // A receiver passes a message on to at most so many others, whom its envelope lists.
  static constexpr std::size_t most_passed_on = 63;

  struct Recipient {
    Key key = 0;
    std::int64_t rank = 0;
  };
  struct Message {
    bool has_arrived = false;  // false: the queue was closed
    std::string note;
    // The contents, if they had no box to go to. Joined ones cannot go to a device's.
    std::string text;
  };
  struct Contents {
    HostBox box;
    // If it is set, the box is one run of this memory, and larger than what an envelope encloses.
    // Only the transport touches it then.
    std::shared_ptr<Memory> on_device;
  };
  using Delivered = std::function<void(Message&&)>;
  using OnNotice = std::function<void(int from, Message&&)>;

  MessageQueue(Transport& transport, OnNotice on_notice);
  ~MessageQueue();

  // Any thread may call these, which only queue the work. The callbacks run inside poll().
  // The first recipient passes the message on to the others, down a tree. All expect it from here.
  void send(std::span<const Recipient> to, std::string note, const Contents& contents,
            std::function<void()> sent);
  void send_text(int to, Key key, std::string note, std::string text);
  void receive(int from, Key key, std::optional<Contents> into, Delivered delivered);
  // From now on, only notices are delivered, and whoever expects another message hears so.
  void close();

  // Does what can be done without waiting, unless another thread is at it.
  void poll();
  bool has_queued_work() const { return has_orders_.load(std::memory_order_relaxed); }
  bool is_busy() const { return unfinished_.load() > 0; }

 private:
  struct Parcel;
  using Owned = std::unique_ptr<Parcel>;
  using Address = std::pair<int, Key>;

  void queue(Owned parcel);
  void advance();
  void post(Owned parcel);
  void post_joinable();
  void post_in_parts(Owned parcel, bool is_joined);
  void post_bundles();
  void pass_on(const Parcel& arrived);
  void open_envelopes(int from, std::string_view bundle);
  void open_joined(Owned joined);
  void expect(Owned parcel);
  void take_in(const Transport::Arrival& arrival);
  void match(Owned arrived);
  void fetch(Owned arrived);
  void discard_all();
  void finish(Parcel& parcel);

  Transport& transport_;
  const OnNotice on_notice_;
  std::atomic<std::int64_t> unfinished_{0};

  std::mutex orders_mutex_;
  std::vector<Owned> orders_;
  std::atomic<bool> has_orders_{false};
  std::atomic<bool> is_closing_{false};
  Device* gpu_of_orders_ = nullptr;

  // The rest belongs to the thread that polls.
  std::atomic_flag is_polling_;
  bool is_closed_ = false;
  Device* gpu_ = nullptr;     // from the first message in its memory on
  std::vector<Owned> taken_;  // of the orders
  std::map<Address, Owned> expected_;
  std::map<Address, Owned> unclaimed_;
  std::multimap<int, Owned> unopened_;  // by sender: joined, until something from it is expected
  std::map<int, Owned> incomplete_;     // by sender: its parts are still being probed
  std::multimap<int, Owned> bundles_;   // by receiver: envelopes that are about to be sent
  std::map<int, std::vector<Owned>> joinable_;  // by receiver: orders of a middling size
  std::vector<void*> ended_;
};

}  // namespace hetra::detail
