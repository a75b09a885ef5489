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
// While other threads poll between short tasks, each tick only takes a core from them.
constexpr std::chrono::milliseconds standby_tick{6};
constexpr std::chrono::milliseconds idle_tick{20};
constexpr int ticks_until_idle = 50;
constexpr double between_tendings = 10e-3;
constexpr double between_statements = 0.1;
// Programs that differ also plan different messages, and the journal can say better how they
// differ.
constexpr double wait_for_the_journal = 1;

constexpr std::string_view entries_note = "entries";
constexpr std::string_view statement_note = "statement";
constexpr std::string_view receipt_note = "receipt";
constexpr std::string_view verdict_note = "verdict";
constexpr std::string_view farewell_note = "farewell";

}  // namespace

Peers::Peers(Transport& transport, Executor& executor, std::function<void()> prepare_thread)
    : transport_(transport),
      executor_(executor),
      allows_any_thread_(transport.allows_any_thread()),
      are_real_(transport.has_peers()),
      journal_(are_real_ ? rank() : 0, are_real_ ? ranks() : 1),
      ledger_(rank(), are_real_),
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
  std::chrono::milliseconds pause = busy_tick;
  for (int quiet = 0; !stop_.wait_for(lock, pause, [&] { return is_stopping_; });) {
    lock.unlock();
    const std::chrono::duration<double> since_poll(host_seconds() - last_poll_.load());
    quiet = poll() ? 0 : std::min(quiet + 1, ticks_until_idle);
    pause = quiet == ticks_until_idle      ? idle_tick
            : since_poll < busy_tick / 2.0 ? standby_tick
                                           : busy_tick;
    lock.lock();
  }
}

bool Peers::poll() {
  if (!are_real_ || (!allows_any_thread_ && !is_program_thread())) return false;
  const double now = host_seconds();
  last_poll_.store(now, std::memory_order_relaxed);
  if (double last = last_tending_.load(std::memory_order_relaxed);
      now - last > between_tendings && last_tending_.compare_exchange_strong(last, now)) {
    compare_notes(now);
  }
  queue_.poll();
  return queue_.is_busy();
}

void Peers::poll_if_due() {
  if (queue_.has_queued_work() ||
      ((queue_.is_busy() || (are_real_ && !allows_any_thread_)) &&
       host_seconds() - last_poll_.load(std::memory_order_relaxed) > between_polls)) {
    poll();
  }
}

void Peers::compare_notes(double now) {
  const std::scoped_lock lock(mutex_);
  if (is_leaving_ || has_verdict_) return;
  for (std::string& entries : journal_.take_unsent()) {
    queue_.send_text(rank() - 1, MessageQueue::notice, std::string(entries_note),
                     std::move(entries));
  }
  if (const auto difference = journal_.first_difference()) return announce(rank() + 1, *difference);
  if (now - last_statements_ > between_statements) send_statements(now);
  const auto disagreement = ledger_.first_difference();
  if (!disagreement) return;
  if (!first_disagreement_) first_disagreement_ = now;
  if (now - *first_disagreement_ > wait_for_the_journal)
    announce(std::max(rank(), disagreement->partner), disagreement->text);
}

void Peers::send_statements(double now) {
  last_statements_ = now;
  for (auto& [to, entries] : ledger_.take_unsent()) {
    ++unanswered_;
    queue_.send_text(to, MessageQueue::notice, std::string(statement_note), std::move(entries));
  }
}

void Peers::announce(int culprit, const std::string& verdict) {
  for (int other = 0; other < ranks(); ++other) {
    if (other != rank())
      queue_.send_text(other, MessageQueue::notice, std::string(verdict_note),
                       std::string(bytes_of(culprit)) + verdict);
  }
  accept_verdict(culprit, verdict);
}

void Peers::on_notice(int from, const MessageQueue::Message& received) {
  if (received.note == entries_note) return journal_.add_next_ranks(received.text);
  if (received.note == receipt_note) --unanswered_;
  const std::scoped_lock lock(mutex_);
  if (received.note == statement_note && !is_leaving_) {
    ledger_.add_statement(from, received.text);
    queue_.send_text(from, MessageQueue::notice, std::string(receipt_note), {});
  }
  if (received.note == verdict_note) {
    std::string_view text = received.text;
    const auto culprit = take<int>(text);
    accept_verdict(culprit, std::string(text));
  }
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

// No rank knows which others have sent it statements, so each waits until its own have arrived.
void Peers::meet_at_the_end() {
  {
    const std::scoped_lock lock(mutex_);
    if (!has_verdict_) send_statements(host_seconds());
  }
  while (unanswered_ > 0 && !has_verdict_) {
    poll();
    std::this_thread::yield();
  }
  const auto either = [](const std::string& a, const std::string& b) { return std::max(a, b); };
  all_combine({}, either);
  // A small message leaves although nobody expects it, so this may be the first sign of that.
  const auto difference = ledger_.first_difference();
  std::string text =
      all_combine(difference ? std::string(bytes_of(rank())) + difference->text : "", either);
  if (text.empty()) return;
  std::string_view rest = text;
  const auto culprit = take<int>(rest);
  {
    const std::scoped_lock lock(mutex_);
    if (culprit == rank()) announce(culprit, std::string(rest));
  }
  while (!has_verdict_) {
    poll();
    std::this_thread::yield();
  }
  require_no_verdict();
}

// In step, only the journal can still be on its way.
void Peers::take_leave() {
  if (!are_real_) return;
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
