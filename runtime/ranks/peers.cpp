#include "ranks/peers.hpp"

#include <hetra/error.hpp>

#include <algorithm>
#include <chrono>

#include "ranks/bytes.hpp"

namespace hetra::detail {
namespace {

// A poll takes a fraction of a microsecond, and waking a thread for one takes several.
constexpr double between_polls = 20e-6;
constexpr std::chrono::milliseconds busy_tick{1};
constexpr std::chrono::milliseconds idle_tick{20};
constexpr int ticks_until_idle = 50;
constexpr double between_tendings = 10e-3;

constexpr std::string_view entries_note = "entries";
constexpr std::string_view verdict_note = "verdict";
constexpr std::string_view farewell_note = "farewell";

}  // namespace

Peers::Peers(Transport& transport, Executor& executor, std::function<void()> prepare_thread)
    : transport_(transport),
      executor_(executor),
      allows_any_thread_(transport.allows_any_thread()),
      journal_(rank(), ranks()),
      queue_(transport, [this](int from, const MessageQueue::Message& received) {
        on_notice(from, received);
      }) {
  if (!allows_any_thread_) return;
  ticker_ = std::thread([this, prepare = std::move(prepare_thread)] {
    prepare();
    tick();
  });
}

Peers::~Peers() { stop_ticker(); }

void Peers::stop_ticker() {
  if (!ticker_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  stop_.notify_one();
  ticker_.join();
}

void Peers::tick() {
  std::unique_lock lock(mutex_);
  for (int quiet = 0; !stop_.wait_for(lock, quiet < ticks_until_idle ? busy_tick : idle_tick,
                                      [&] { return is_stopping_; });) {
    lock.unlock();
    quiet = poll() ? 0 : std::min(quiet + 1, ticks_until_idle);
    lock.lock();
  }
}

bool Peers::poll() {
  if (!allows_any_thread_ && !is_program_thread()) return false;
  const double now = host_seconds();
  last_poll_.store(now, std::memory_order_relaxed);
  if (double last = last_tending_.load(std::memory_order_relaxed);
      now - last > between_tendings && last_tending_.compare_exchange_strong(last, now)) {
    send_journal();
  }
  queue_.poll();
  return queue_.is_busy();
}

void Peers::poll_if_due() {
  if (queue_.has_queued_work() ||
      ((queue_.is_busy() || !allows_any_thread_) &&
       host_seconds() - last_poll_.load(std::memory_order_relaxed) > between_polls)) {
    poll();
  }
}

void Peers::send_journal() {
  const std::scoped_lock lock(mutex_);
  if (is_leaving_ || has_verdict_) return;
  for (std::string& entries : journal_.take_unsent()) {
    queue_.send_text(rank() - 1, MessageQueue::notice, std::string(entries_note),
                     std::move(entries));
  }
  const auto difference = journal_.first_difference();
  if (!difference) return;
  for (int other = 0; other < ranks(); ++other) {
    if (other != rank())
      queue_.send_text(other, MessageQueue::notice, std::string(verdict_note), *difference);
  }
  accept_verdict(rank() + 1, *difference);
}

void Peers::on_notice(int from, const MessageQueue::Message& received) {
  if (received.note == entries_note) return journal_.add_next_ranks(received.text);
  const std::scoped_lock lock(mutex_);
  if (received.note == verdict_note) accept_verdict(from + 1, received.text);
  if (received.note == farewell_note) ++farewells_;
}

void Peers::accept_verdict(int culprit, const std::string& text) {
  if (has_verdict_) return;
  verdict_ = std::make_exception_ptr(RankError(culprit, text));
  has_verdict_ = true;
  queue_.close();
}

void Peers::require_no_verdict() {
  if (!has_verdict_) return;
  was_verdict_thrown_ = true;
  std::rethrow_exception(verdict_);
}

std::string Peers::receive_text(int from, MessageQueue::Key key) {
  std::string text;
  executor_.await([&](auto ended) {
    queue_.receive(from, key, std::nullopt, [&text, ended](MessageQueue::Message&& received) {
      text = std::move(received.text);
      ended();
    });
    poll();
  });
  require_no_verdict();
  return text;
}

// Each round doubles the run of following ranks whose values this one knows.
std::vector<std::string> Peers::all_gather(std::string own) {
  std::vector<std::string> values{std::move(own)};
  const int size = ranks();
  for (int known = 1; known < size; known *= 2) {
    std::string received;
    for (int i = 0; i < std::min(known, size - known); ++i) received += with_size(values[i]);
    const MessageQueue::Key key = journal_.new_key();
    queue_.send_text((rank() + size - known) % size, key, {}, std::move(received));
    const std::string answer = receive_text((rank() + known) % size, key);
    for (std::string_view rest = answer; !rest.empty();) values.emplace_back(take_sized(rest));
  }
  std::ranges::rotate(values, values.end() - rank());
  return values;
}

// In step, only the journal can still be on its way.
void Peers::take_leave() {
  stop_ticker();
  {
    const std::scoped_lock lock(mutex_);
    is_leaving_ = true;
  }
  int expected = 0;
  for (int other = 0; other < ranks(); ++other) {
    if (has_verdict_ ? other != rank() : other == rank() - 1) {
      queue_.send_text(other, MessageQueue::notice, std::string(farewell_note), {});
    }
    if (has_verdict_ ? other != rank() : other == rank() + 1) ++expected;
  }
  while (poll() || farewells_ < expected) std::this_thread::yield();
}

}  // namespace hetra::detail
