// What a rank has submitted, so that ranks whose programs differ get an error and not a hang.
#pragma once

#include <hetra/detail/submission.hpp>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ranks/digest.hpp"
#include "support/spin_lock.hpp"

namespace hetra::detail {

// Each rank sends its entries to the one before it, which compares them with its own.
class Journal {
 public:
  enum class Kind : std::uint8_t { task, call };

  static constexpr std::string_view left_by_exception = "the runtime's end, by an exception";

  Journal(int rank, int ranks) : rank_(rank), is_last_(rank + 1 == ranks) {}

  // For the submitting thread. A step mixes in all that has to agree, and is then closed.
  void mix(std::integral auto value) { hash_.mix(value); }
  void mix(const Box3& box) { hash_.mix(box); }
  void mix(std::string_view text);
  // `label` only describes it, as does the number of elements.
  void close_step(Kind kind, const Label& label, Index elements = 0);
  std::uint64_t steps() const { return steps_; }
  // Names a message of a collective call. Ranks get the same key only if all that they did before
  // is the same.
  std::uint64_t new_key() {
    mix(steps_);
    return digest();
  }
  std::uint64_t digest() const { return hash_.value(); }

  // For any thread.
  // In batches that fit an envelope, and so arrive in order.
  std::vector<std::string> take_unsent();
  void add_next_ranks(std::string_view entries);
  std::optional<std::string> first_difference();

 private:
  const int rank_;
  const bool is_last_;
  Digest hash_;
  std::uint64_t steps_ = 0;

  SpinLock lock_;
  std::vector<std::string> unsent_;
  std::string own_;  // this and the next hold what has not been compared
  std::string theirs_;
  std::uint64_t compared_ = 0;
};

}  // namespace hetra::detail
