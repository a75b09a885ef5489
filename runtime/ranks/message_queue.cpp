#include "ranks/message_queue.hpp"

#include <algorithm>
#include <array>

#include "memory/buffer_state.hpp"
#include "ranks/bytes.hpp"

namespace hetra::detail {
namespace {

// A shorter run costs less to pack than to send as a part of its own.
constexpr std::size_t shortest_part = std::size_t{16} << 10;

// MPI libraries send so much at once.
constexpr std::size_t largest_bundle = 3900;
// The first of these messages waits until all have arrived.
constexpr std::size_t most_joined_at_once = 16;

std::span<std::byte> bytes_in(std::string& text) { return std::as_writable_bytes(std::span(text)); }

}  // namespace

struct Envelope {
  enum class Form : std::uint8_t {
    in_parts,
    enclosed,
    joined,  // in parts, which hold further envelopes
  };

  MessageQueue::Key key = 0;
  std::size_t size = 0;
  std::size_t run = 0;  // no part crosses a multiple of it
  std::size_t note_size = 0;
  int origin = 0;     // the rank that it is expected from
  int passed_on = 0;  // the recipients that follow the note
  Form form = Form::in_parts;
  std::array<std::uint8_t, 7> unused{};  // so that no undefined padding is sent

  bool encloses() const { return form == Form::enclosed; }
  std::size_t parts() const {
    return encloses() ? 0 : size / run * ((run - 1) / Transport::largest_message + 1);
  }
};

struct MessageQueue::Parcel {
  Parcel(bool goes_out, int other, Key key) : is_outgoing(goes_out), peer(other), envelope{key} {}

  bool is_joinable() const {
    return box && !on_device && box->size() > most_enclosed && box->size() <= most_joined;
  }
  HostBox contents() { return box.value_or(HostBox(bytes_in(received.text))); }
  void write_envelope(Envelope::Form form);

  bool is_outgoing;
  int peer;
  Envelope envelope;
  Message received;
  std::optional<HostBox> box;
  std::shared_ptr<Memory> on_device;
  Delivered delivered;

  std::vector<Recipient> further;

  // The envelope, the note, the further recipients and what is enclosed. On arrival, only the last.
  std::string written;
  std::vector<Owned> bundled;  // those that travel with it
  HostMemory packed;
  std::vector<Transport::Arrival> parts;
  std::size_t in_flight = 0;
};

// Sets `written`. Contents that go in parts are packed first, if their runs are short.
void MessageQueue::Parcel::write_envelope(Envelope::Form form) {
  const HostBox all = contents();
  const std::string_view note = std::string_view(received.note).substr(0, longest_note);
  envelope = {envelope.key, all.size(),      all.run(),
              note.size(),  envelope.origin, static_cast<int>(further.size()),
              form};
  if (!envelope.encloses() && envelope.run < std::min(shortest_part, envelope.size)) {
    packed = allocate_host_memory(envelope.size);
    all.pack_into(packed.get());
    box = HostBox({packed.get(), envelope.run = envelope.size});
  }
  written.append(bytes_of(envelope)).append(note);
  for (const Recipient& recipient : further) written.append(bytes_of(recipient));
  if (!envelope.encloses()) return;
  written.resize(written.size() + envelope.size);
  all.pack_into(bytes_in(written).last(envelope.size).data());
}

MessageQueue::MessageQueue(Transport& transport, OnNotice on_notice)
    : transport_(transport), on_notice_(std::move(on_notice)) {}

MessageQueue::~MessageQueue() = default;

void MessageQueue::send(std::span<const Recipient> to, std::string note, const Contents& contents,
                        std::function<void()> sent) {
  auto parcel = std::make_unique<Parcel>(true, static_cast<int>(to.front().rank), to.front().key);
  parcel->envelope.origin = transport_.rank();
  parcel->further.assign(to.begin() + 1, to.end());
  parcel->received.note = std::move(note);
  parcel->box = contents.box;
  parcel->on_device = contents.on_device;
  parcel->delivered = [sent = std::move(sent)](Message&& /*received*/) { sent(); };
  queue(std::move(parcel));
}

void MessageQueue::send_text(int to, Key key, std::string note, std::string text) {
  auto parcel = std::make_unique<Parcel>(true, to, key);
  parcel->envelope.origin = transport_.rank();
  parcel->received = {false, std::move(note), std::move(text)};
  queue(std::move(parcel));
}

void MessageQueue::receive(int from, Key key, std::optional<Contents> into, Delivered delivered) {
  auto parcel = std::make_unique<Parcel>(false, from, key);
  if (into) {
    parcel->box = into->box;
    parcel->on_device = std::move(into->on_device);
  }
  parcel->delivered = std::move(delivered);
  queue(std::move(parcel));
}

void MessageQueue::queue(Owned parcel) {
  ++unfinished_;
  const std::scoped_lock lock(orders_mutex_);
  if (parcel->on_device) gpu_of_orders_ = &parcel->on_device->device();
  orders_.push_back(std::move(parcel));
  has_orders_ = true;
}

void MessageQueue::close() { has_orders_ = is_closing_ = true; }

void MessageQueue::poll() {
  if (is_polling_.test_and_set(std::memory_order_acquire)) return;
  do {
    if (has_orders_) {
      const std::scoped_lock lock(orders_mutex_);
      has_orders_ = false;
      taken_.swap(orders_);
      gpu_ = gpu_of_orders_;
    }
    // Any call may make MPI go on with such a message, for which it needs the GPU's context.
    if (gpu_ != nullptr && is_busy()) {
      gpu_->run_in_context([this] { advance(); });
    } else {
      advance();
    }
  } while (has_orders_);
  is_polling_.clear(std::memory_order_release);
}

void MessageQueue::advance() {
  if (is_closing_ && !std::exchange(is_closed_, true)) discard_all();
  for (Owned& order : taken_)
    order->is_outgoing ? post(std::move(order)) : expect(std::move(order));
  taken_.clear();
  post_joinable();
  post_bundles();
  while (const auto arrival = transport_.probe()) take_in(*arrival);
  transport_.collect(ended_);
  for (void* token : ended_) {
    auto* parcel = static_cast<Parcel*>(token);
    if (--parcel->in_flight == 0) finish(*Owned(parcel));
  }
  ended_.clear();
}

void MessageQueue::post(Owned parcel) {
  if (is_closed_ && parcel->envelope.key != notice) return finish(*parcel);
  const int peer = parcel->peer;
  // Its receiver would not know to expect one that is passed on from this rank.
  if (parcel->is_joinable() && parcel->envelope.origin == transport_.rank())
    return joinable_[peer].push_back(std::move(parcel));
  if (parcel->contents().size() > most_enclosed)
    return post_in_parts(std::move(parcel), /*is_joined=*/false);
  parcel->write_envelope(Envelope::Form::enclosed);
  bundles_.emplace(peer, std::move(parcel));
}

void MessageQueue::post_joinable() {
  for (auto& [peer, parcels] : joinable_) {
    for (std::span rest(parcels); !rest.empty();) {
      const std::span some = rest.first(std::min(rest.size(), most_joined_at_once));
      rest = rest.subspan(some.size());
      if (some.size() == 1) {
        post_in_parts(std::move(some.front()), /*is_joined=*/false);
        continue;
      }
      auto carrier = std::make_unique<Parcel>(true, peer, notice);
      for (Owned& parcel : some) {
        parcel->write_envelope(Envelope::Form::enclosed);
        carrier->received.text += std::exchange(parcel->written, {});
        carrier->bundled.push_back(std::move(parcel));
      }
      ++unfinished_;
      post_in_parts(std::move(carrier), /*is_joined=*/true);
    }
  }
  joinable_.clear();
}

void MessageQueue::post_in_parts(Owned parcel, bool is_joined) {
  parcel->write_envelope(is_joined ? Envelope::Form::joined : Envelope::Form::in_parts);
  const Envelope& envelope = parcel->envelope;
  const HostBox contents = parcel->contents();
  parcel->in_flight = 1 + envelope.parts();
  Parcel* const token = parcel.release();
  transport_.send(token->peer, bytes_in(token->written), token);
  for (std::size_t done = 0; done < envelope.size;) {
    const std::size_t size =
        std::min(Transport::largest_message, envelope.run - done % envelope.run);
    transport_.send(token->peer, {contents.at(done), size}, token);
    done += size;
  }
}

void MessageQueue::post_bundles() {
  for (auto next = bundles_.begin(); next != bundles_.end();) {
    Parcel* const token = (next++)->second.release();
    for (; next != bundles_.end() && next->first == token->peer &&
           token->written.size() + next->second->written.size() <= largest_bundle;
         ++next) {
      token->written += next->second->written;
      token->bundled.push_back(std::move(next->second));
    }
    token->in_flight = 1;
    transport_.send(token->peer, bytes_in(token->written), token);
  }
  bundles_.clear();
}

// From a copy, so that the tasks here need not wait until the others have it. What has arrived in
// a device's memory is one already.
void MessageQueue::pass_on(const Parcel& arrived) {
  HostBox contents = arrived.box.value();
  std::shared_ptr<std::byte[]> copy;
  if (!arrived.on_device) {
    copy = std::make_shared_for_overwrite<std::byte[]>(contents.size());
    contents.pack_into(copy.get());
    contents = HostBox({copy.get(), contents.size()});
  }
  const std::span<const Recipient> all = arrived.further;
  for (const auto half : {all.first((all.size() + 1) / 2), all.last(all.size() / 2)}) {
    if (half.empty()) continue;
    auto parcel = std::make_unique<Parcel>(true, static_cast<int>(half[0].rank), half[0].key);
    parcel->envelope.origin = arrived.envelope.origin;
    parcel->further.assign(half.begin() + 1, half.end());
    parcel->received.note = arrived.received.note;
    parcel->box = contents;
    parcel->on_device = arrived.on_device;
    parcel->delivered = [copy](Message&& /*received*/) {};
    queue(std::move(parcel));
  }
}

void MessageQueue::expect(Owned parcel) {
  if (is_closed_) return finish(*parcel);
  const Address address{parcel->peer, parcel->envelope.key};
  expected_.emplace(address, std::move(parcel));
  if (auto waiting = unclaimed_.extract(address)) return match(std::move(waiting.mapped()));
  while (auto joined = unopened_.extract(address.first)) open_joined(std::move(joined.mapped()));
}

void MessageQueue::take_in(const Transport::Arrival& arrival) {
  if (const auto found = incomplete_.find(arrival.source); found != incomplete_.end()) {
    Parcel& parcel = *found->second;
    parcel.parts.push_back(arrival);
    if (parcel.parts.size() == parcel.envelope.parts())
      match(std::move(incomplete_.extract(found).mapped()));
    return;
  }
  std::string bundle(arrival.bytes, '\0');
  transport_.receive_now(arrival, bytes_in(bundle).data());
  open_envelopes(arrival.source, bundle);
}

void MessageQueue::open_envelopes(int from, std::string_view bundle) {
  while (!bundle.empty()) {
    auto parcel = std::make_unique<Parcel>(false, from, notice);
    const Envelope& envelope = parcel->envelope = take<Envelope>(bundle);
    parcel->received = {true, std::string(take_text(bundle, envelope.note_size))};
    for (int i = 0; i < envelope.passed_on; ++i) parcel->further.push_back(take<Recipient>(bundle));
    if (envelope.encloses()) {
      parcel->written = take_text(bundle, envelope.size);
      match(std::move(parcel));
    } else {
      incomplete_.emplace(from, std::move(parcel));
    }
  }
}

void MessageQueue::open_joined(Owned joined) {
  ++unfinished_;
  joined->delivered = [this, from = joined->peer](const Message& received) {
    open_envelopes(from, received.text);
  };
  fetch(std::move(joined));
}

void MessageQueue::match(Owned arrived) {
  if (arrived->envelope.form == Envelope::Form::joined) {
    // A sender that runs far ahead would otherwise fill this rank's memory.
    const int from = arrived->peer;
    const auto next = expected_.lower_bound({from, 0});
    if (is_closed_ || (next != expected_.end() && next->first.first == from))
      return open_joined(std::move(arrived));
    unopened_.emplace(from, std::move(arrived));
    return;
  }
  const Address address{arrived->envelope.origin, arrived->envelope.key};
  if (const auto order = expected_.extract(address)) {
    arrived->box = order.mapped()->box;
    arrived->on_device = std::move(order.mapped()->on_device);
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
  if (envelope.encloses() && std::exchange(arrived->on_device, nullptr)) arrived->box.reset();
  if (!arrived->box) {
    arrived->received.text.resize(envelope.size);
    arrived->box.emplace(bytes_in(arrived->received.text));
  }
  HostBox target = *arrived->box;
  if (envelope.encloses()) {
    target.unpack_from(bytes_in(arrived->written).data());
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
  for (auto& [from, joined] : std::exchange(unopened_, {})) open_joined(std::move(joined));
  for (auto& [address, parcel] : std::exchange(unclaimed_, {})) match(std::move(parcel));
}

void MessageQueue::finish(Parcel& parcel) {
  if (!parcel.is_outgoing && parcel.packed && parcel.box) {
    parcel.box->unpack_from(parcel.packed.get());
  }
  if (!parcel.is_outgoing && !parcel.further.empty()) pass_on(parcel);
  if (parcel.delivered) parcel.delivered(std::move(parcel.received));
  for (const Owned& other : parcel.bundled) finish(*other);
  --unfinished_;
}

}  // namespace hetra::detail
