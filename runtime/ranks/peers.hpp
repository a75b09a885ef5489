// One rank's line to the others: it keeps the messages moving, and watches that they stay in step.
#pragma once

#include <hetra/detail/collectives.hpp>

#include <atomic>
#include <condition_variable>
#include <thread>

#include "executor.hpp"
#include "function_ref.hpp"
#include "ranks/journal.hpp"
#include "ranks/ledger.hpp"
#include "ranks/message_queue.hpp"

namespace hetra::detail {

// Workers poll between jobs and while they have none. A thread that mostly sleeps polls when they
// are all in long tasks.
class Peers final : public Poller {
 public:
  Peers(Transport& transport, Executor& executor, std::function<void()> prepare_thread);
  ~Peers() override;

  int rank() const { return transport_.rank(); }
  int ranks() const { return transport_.ranks(); }
  MessageQueue& queue() { return queue_; }
  Journal& journal() { return journal_; }
  Ledger& ledger() { return ledger_; }
  bool are_real() const { return are_real_; }

  bool poll() override;
  void poll_if_due() override;
  bool needs_this_thread() const override {
    return are_real_ && !allows_any_thread_ && is_program_thread();
  }
  bool is_program_thread() const { return std::this_thread::get_id() == program_; }

  // The RankError that says how the ranks' programs differ, once that is known; else null.
  std::exception_ptr verdict() const { return has_verdict_ ? verdict_ : nullptr; }
  void require_no_verdict();
  bool was_verdict_thrown() const { return was_verdict_thrown_; }

  // For the program's thread, after the journal has the step. They throw the verdict.
  std::vector<std::string> all_gather(std::string own);
  // `combine` must give the same for any order of the values, and if it gets some of them twice.
  using Combine = FunctionRef<std::string(const std::string&, const std::string&)>;
  std::string all_combine(std::string own, Combine combine);
  // Here it only has to be associative, which takes twice as many rounds.
  std::string all_reduce(std::string own, Combine combine);
  BytesByRank all_to_all(BytesByRank own);
  void meet_at_the_end();
  std::string receive_text(int from, MessageQueue::Key key);

  // Returns once no rank will send anything more to this one. The workers have stopped.
  void take_leave();

 private:
  void tick();
  void compare_notes(double now);
  void send_statements(double now);
  void announce(int culprit, const std::string& verdict);
  void on_notice(int from, const MessageQueue::Message& received);
  void accept_verdict(int culprit, const std::string& text);
  void stop_ticker();

  Transport& transport_;
  Executor& executor_;
  const std::thread::id program_ = std::this_thread::get_id();
  const bool allows_any_thread_;
  const bool are_real_;
  Journal journal_;
  Ledger ledger_;
  MessageQueue queue_;
  std::atomic<double> last_poll_{0};
  std::atomic<double> last_tending_{0};
  std::atomic<int> farewells_{0};
  std::atomic<int> unanswered_{0};  // statements of the ledger

  std::mutex mutex_;
  std::exception_ptr verdict_;
  std::atomic<bool> has_verdict_{false};
  bool was_verdict_thrown_ = false;
  bool is_leaving_ = false;
  double last_statements_ = 0;
  std::optional<double> first_disagreement_;
  bool is_stopping_ = false;
  std::condition_variable stop_;
  std::thread ticker_;
};

}  // namespace hetra::detail
