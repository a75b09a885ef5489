#include "ranks/message_queue.hpp"

#include <algorithm>

#include "memory/buffer_state.hpp"
#include "ranks/bytes.hpp"

namespace hetra::detail {
namespace {

// A shorter run costs less to pack than to send as a part of its own.
constexpr std::size_t shortest_part = std::size_t{16} << 10;

std::span<std::byte> bytes_in(std::string& text) { return std::as_writable_bytes(std::span(text)); }

}  // namespace

struct Envelope {
  MessageQueue::Key key = 0;
  std::size_t size = 0;
  std::size_t run = 0;  // no part crosses a multiple of it
  std::size_t note_size = 0;

  bool encloses() const { return size <= MessageQueue::most_enclosed; }
  std::size_t parts() const {
    return encloses() ? 0 : size / run * ((run - 1) / Transport::largest_message + 1);
  }
};

struct MessageQueue::Parcel {
  Parcel(bool goes_out, int other, Key key) : is_outgoing(goes_out), peer(other), envelope{key} {}

  bool is_outgoing;
  int peer;
  Envelope envelope;
  Message received;
  std::optional<HostBox> box;
  Delivered delivered;

  std::string written;  // the envelope, the note and what is enclosed
  HostMemory packed;
  std::vector<Transport::Arrival> parts;
  std::size_t in_flight = 0;
};

MessageQueue::MessageQueue(Transport& transport, OnNotice on_notice)
    : transport_(transport),
      on_notice_(std::move(on_notice)),
      incomplete_(static_cast<std::size_t>(transport.ranks())) {}

MessageQueue::~MessageQueue() = default;

void MessageQueue::send(int to, Key key, std::string note, const HostBox& contents,
                        std::function<void()> sent) {
  auto parcel = std::make_unique<Parcel>(true, to, key);
  parcel->received.note = std::move(note);
  parcel->box = contents;
  parcel->delivered = [sent = std::move(sent)](Message&& /*received*/) { sent(); };
  queue(std::move(parcel));
}

void MessageQueue::send_text(int to, Key key, std::string note, std::string text) {
  auto parcel = std::make_unique<Parcel>(true, to, key);
  parcel->received = {false, std::move(note), std::move(text)};
  queue(std::move(parcel));
}

void MessageQueue::receive(int from, Key key, std::optional<HostBox> into, Delivered delivered) {
  auto parcel = std::make_unique<Parcel>(false, from, key);
  parcel->box = into;
  parcel->delivered = std::move(delivered);
  queue(std::move(parcel));
}

void MessageQueue::queue(Owned parcel) {
  ++unfinished_;
  const std::scoped_lock lock(orders_mutex_);
  orders_.push_back(std::move(parcel));
  has_orders_ = true;
}

void MessageQueue::close() { has_orders_ = is_closing_ = true; }

void MessageQueue::poll() {
  if (is_polling_.test_and_set(std::memory_order_acquire)) return;
  do {
    std::vector<Owned> orders;
    if (has_orders_) {
      const std::scoped_lock lock(orders_mutex_);
      has_orders_ = false;
      orders.swap(orders_);
    }
    if (is_closing_ && !std::exchange(is_closed_, true)) discard_all();
    for (Owned& order : orders) {
      order->is_outgoing ? post(std::move(order)) : expect(std::move(order));
    }
    while (const auto arrival = transport_.probe()) take_in(*arrival);
    transport_.collect(ended_);
    for (void* token : ended_) {
      auto* parcel = static_cast<Parcel*>(token);
      if (--parcel->in_flight == 0) finish(*Owned(parcel));
    }
    ended_.clear();
  } while (has_orders_);
  is_polling_.clear(std::memory_order_release);
}

void MessageQueue::post(Owned parcel) {
  if (is_closed_ && parcel->envelope.key != notice) return finish(*parcel);
  HostBox contents = parcel->box.value_or(HostBox(bytes_in(parcel->received.text)));
  const std::string_view note = std::string_view(parcel->received.note).substr(0, longest_note);
  Envelope& envelope = parcel->envelope;
  envelope = {envelope.key, contents.size(), contents.run(), note.size()};
  if (!envelope.encloses() && envelope.run < std::min(shortest_part, envelope.size)) {
    parcel->packed = allocate_host_memory(envelope.size);
    contents.pack_into(parcel->packed.get());
    contents = HostBox({parcel->packed.get(), envelope.run = envelope.size});
  }
  std::string& written = parcel->written.append(bytes_of(envelope)).append(note);
  if (envelope.encloses()) {
    written.resize(written.size() + envelope.size);
    contents.pack_into(bytes_in(written).last(envelope.size).data());
  }
  parcel->in_flight = 1 + envelope.parts();
  Parcel* const token = parcel.release();
  transport_.send(token->peer, bytes_in(written), token);
  for (std::size_t done = 0; done < envelope.size && !envelope.encloses();) {
    const std::size_t size =
        std::min(Transport::largest_message, envelope.run - done % envelope.run);
    transport_.send(token->peer, {contents.at(done), size}, token);
    done += size;
  }
}

void MessageQueue::expect(Owned parcel) {
  if (is_closed_) return finish(*parcel);
  const Address address{parcel->peer, parcel->envelope.key};
  expected_.emplace(address, std::move(parcel));
  if (auto waiting = unclaimed_.extract(address)) match(std::move(waiting.mapped()));
}

void MessageQueue::take_in(const Transport::Arrival& arrival) {
  Owned& parcel = incomplete_[static_cast<std::size_t>(arrival.source)];
  if (parcel) {
    parcel->parts.push_back(arrival);
  } else {
    parcel = std::make_unique<Parcel>(false, arrival.source, notice);
    parcel->written.resize(arrival.bytes);
    transport_.receive_now(arrival, bytes_in(parcel->written).data());
    std::string_view written = parcel->written;
    parcel->envelope = take<Envelope>(written);
    parcel->received = {true, std::string(take_text(written, parcel->envelope.note_size))};
  }
  if (parcel->parts.size() == parcel->envelope.parts()) match(std::move(parcel));
}

void MessageQueue::match(Owned arrived) {
  const Address address{arrived->peer, arrived->envelope.key};
  if (const auto order = expected_.extract(address)) {
    arrived->box = order.mapped()->box;
    arrived->delivered = std::move(order.mapped()->delivered);
    return fetch(std::move(arrived));
  }
  if (address.second != notice && !is_closed_) {
    unclaimed_.emplace(address, std::move(arrived));
    return;
  }
  ++unfinished_;
  if (address.second == notice) {
    arrived->delivered = [this, from = address.first](Message&& received) {
      on_notice_(from, std::move(received));
    };
  }
  fetch(std::move(arrived));
}

void MessageQueue::fetch(Owned arrived) {
  const Envelope& envelope = arrived->envelope;
  if (!arrived->box) {
    arrived->received.text.resize(envelope.size);
    arrived->box.emplace(bytes_in(arrived->received.text));
  }
  HostBox target = *arrived->box;
  if (envelope.encloses()) {
    target.unpack_from(bytes_in(arrived->written).last(envelope.size).data());
    return finish(*arrived);
  }
  if (target.run() % envelope.run != 0) {
    arrived->packed = allocate_host_memory(envelope.size);
    target = HostBox({arrived->packed.get(), envelope.size});
  }
  arrived->in_flight = arrived->parts.size();
  Parcel* const token = arrived.release();
  for (std::size_t done = 0; const Transport::Arrival& part : token->parts) {
    transport_.receive(part, target.at(done), token);
    done += part.bytes;
  }
}

// Their senders wait until the unclaimed parts have been taken.
void MessageQueue::discard_all() {
  for (auto& [address, parcel] : std::exchange(expected_, {})) finish(*parcel);
  for (auto& [address, parcel] : std::exchange(unclaimed_, {})) match(std::move(parcel));
}

void MessageQueue::finish(Parcel& parcel) {
  if (!parcel.is_outgoing && parcel.packed && parcel.box) {
    parcel.box->unpack_from(parcel.packed.get());
  }
  if (parcel.delivered) parcel.delivered(std::move(parcel.received));
  --unfinished_;
}

}  // namespace hetra::detail
