// The messages that this rank has planned with each other one. The two plan them apart, so if their
// footprints differ, one would wait for a message that the other never sends.
#pragma once

#include <hetra/detail/submission.hpp>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ranks/digest.hpp"
#include "support/spin_lock.hpp"

namespace hetra::detail {

// Partners send each other their entries in the background, and compare them with their own.
class Ledger {
 public:
  struct Statement {
    int to = 0;
    std::string entries;
  };
  struct Difference {
    int partner = 0;
    std::string text;
  };

  // A rank that only pretends keeps no entries, since nobody would compare them.
  Ledger(int rank, bool keeps_entries) : rank_(rank), keeps_entries_(keeps_entries) {}

  // For the submitting thread. All messages of the earlier steps have been entered.
  void begin_step(std::uint64_t step, SourceLine where);
  // Returns the message's key, which the partner gets too if all their messages so far agree.
  std::uint64_t enter(int partner, std::uint64_t description);

  // For any thread. Each statement fits an envelope.
  std::vector<Statement> take_unsent();
  void add_statement(int from, std::string_view entries);
  std::optional<Difference> first_difference();

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::uint64_t step = 0;
    SourceLine where;
  };
  struct Account {
    Digest keys;
    std::deque<Entry> own;   // not compared yet
    std::size_t unsent = 0;  // the last so many of those
    std::string theirs;
  };

  std::optional<Difference> compare(int partner, Account& account) const;

  const int rank_;
  const bool keeps_entries_;
  SpinLock lock_;
  Entry current_;
  std::unordered_map<int, Account> accounts_;
  std::unordered_set<int> open_;  // the partners with entries to send or to compare
};

}  // namespace hetra::detail
