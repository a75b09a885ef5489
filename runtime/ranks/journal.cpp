#include "ranks/journal.hpp"

#include <fmt/core.h>

#include <cstring>
#include <functional>
#include <utility>

#include "ranks/bytes.hpp"
#include "ranks/message_queue.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t longest_text = 200;

// The name and the file follow it.
struct EntryHead {
  std::uint64_t hash = 0;
  Index elements = 0;
  std::int32_t line = 0;
  std::uint16_t name_size = 0;
  std::uint8_t file_size = 0;
  Journal::Kind kind = Journal::Kind::task;
};

struct JournalEntry {
  explicit JournalEntry(std::string_view& entries)
      : head(take<EntryHead>(entries)),
        name(take_text(entries, head.name_size)),
        file(take_text(entries, head.file_size)) {}

  std::string text() const {
    return fmt::format(
        "{}{}{}",
        head.kind == Journal::Kind::task ? fmt::format("task '{}'", name) : std::string(name),
        file.empty() ? "" : fmt::format(" ({}:{})", file, head.line),
        head.elements > 0 ? fmt::format(" on {} elements in all", head.elements) : "");
  }

  EntryHead head;
  std::string_view name;
  std::string_view file;
};

}  // namespace

void Journal::mix(std::string_view text) { mix(std::hash<std::string_view>{}(text)); }

void Journal::close_step(Kind kind, const Label& label, Index elements) {
  ++steps_;
  const std::string_view name = label.name.substr(0, longest_text);
  std::string_view file = label.where.file != nullptr ? label.where.file : "";
  file = file.substr(file.rfind('/') + 1, longest_text);
  const EntryHead head{digest(),
                       elements,
                       label.where.line,
                       static_cast<std::uint16_t>(name.size()),
                       static_cast<std::uint8_t>(file.size()),
                       kind};
  const std::scoped_lock lock(lock_);
  if (!is_last_) own_.append(bytes_of(head)).append(name).append(file);
  if (rank_ == 0) return;
  if (unsent_.empty() || unsent_.back().size() + sizeof head + name.size() + file.size() >
                             MessageQueue::most_enclosed) {
    unsent_.emplace_back().reserve(MessageQueue::most_enclosed);
  }
  unsent_.back().append(bytes_of(head)).append(name).append(file);
}

std::vector<std::string> Journal::take_unsent() {
  const std::scoped_lock lock(lock_);
  return std::exchange(unsent_, {});
}

void Journal::add_next_ranks(std::string_view entries) {
  const std::scoped_lock lock(lock_);
  theirs_ += entries;
}

std::optional<std::string> Journal::first_difference() {
  const std::scoped_lock lock(lock_);
  std::string_view own = own_;
  std::string_view theirs = theirs_;
  for (; !own.empty() && !theirs.empty(); ++compared_) {
    const JournalEntry mine(own);
    const JournalEntry other(theirs);
    if (mine.head.hash == other.head.hash) continue;
    if (mine.name == left_by_exception || other.name == left_by_exception) {
      const bool is_mine = mine.name == left_by_exception;
      return fmt::format(
          "an exception has ended the runtime of rank {}, while rank {} went on to {}",
          rank_ + (is_mine ? 0 : 1), rank_ + (is_mine ? 1 : 0), (is_mine ? other : mine).text());
    }
    return fmt::format(
        "the ranks run different programs: step {} is {} on rank {}, but {} on rank {}",
        compared_ + 1, mine.text(), rank_,
        mine.text() == other.text() ? "has other buffers, boxes, modes or owners" : other.text(),
        rank_ + 1);
  }
  own_.erase(0, own_.size() - own.size());
  theirs_.erase(0, theirs_.size() - theirs.size());
  return std::nullopt;
}

}  // namespace hetra::detail
