#include "ranks/ledger.hpp"

#include <fmt/core.h>

#include <mutex>
#include <ranges>

#include "ranks/bytes.hpp"
#include "ranks/message_queue.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t longest_file_name = 100;

// The name of its file follows it.
struct StatedEntry {
  std::uint64_t key = 0;
  std::uint64_t step = 0;
  std::int32_t line = 0;
  std::uint32_t file_size = 0;
};

std::string_view file_name_of(SourceLine where) {
  const std::string_view file = where.file != nullptr ? where.file : "";
  return file.substr(file.rfind('/') + 1, longest_file_name);
}

}  // namespace

void Ledger::begin_step(std::uint64_t step, SourceLine where) {
  const std::scoped_lock lock(lock_);
  current_ = {0, step, where};
}

std::uint64_t Ledger::enter(int partner, std::uint64_t description) {
  const std::scoped_lock lock(lock_);
  Account& account = accounts_[partner];
  account.keys.mix(Digest::of(current_.step, description));
  if (keeps_entries_) {
    account.own.push_back({account.keys.value(), current_.step, current_.where});
    if (account.unsent++ == 0) open_.insert(partner);
  }
  return account.keys.value();
}

std::vector<Ledger::Statement> Ledger::take_unsent() {
  const std::scoped_lock lock(lock_);
  std::vector<Statement> statements;
  for (const int partner : open_) {
    Account& account = accounts_[partner];
    for (const Entry& entry : account.own | std::views::drop(account.own.size() - account.unsent)) {
      const std::string_view file = file_name_of(entry.where);
      if (statements.empty() || statements.back().to != partner ||
          statements.back().entries.size() + sizeof(StatedEntry) + file.size() >
              MessageQueue::most_enclosed)
        statements.push_back({partner});
      const StatedEntry stated{entry.key, entry.step, entry.where.line,
                               static_cast<std::uint32_t>(file.size())};
      statements.back().entries.append(bytes_of(stated)).append(file);
    }
    account.unsent = 0;
  }
  return statements;
}

void Ledger::add_statement(int from, std::string_view entries) {
  const std::scoped_lock lock(lock_);
  accounts_[from].theirs += entries;
  open_.insert(from);
}

std::optional<Ledger::Difference> Ledger::compare(int partner, Account& account) const {
  const auto at = [&](std::uint64_t step, std::string_view file, int line) {
    return Difference{
        partner,
        fmt::format("the ranks run different programs: step {}{} touches other elements on rank {} "
                    "than on rank {}. A footprint or a value that one depends on differs between "
                    "them, or an exchange has a send without a receive of the same extent",
                    step, file.empty() ? "" : fmt::format(" ({}:{})", file, line),
                    std::min(rank_, partner), std::max(rank_, partner))};
  };
  std::optional<Difference> difference;
  std::string_view left = account.theirs;
  while (!left.empty()) {
    std::string_view rest = left;
    const auto theirs = take<StatedEntry>(rest);
    const std::string_view file = take_text(rest, theirs.file_size);
    if (account.own.empty()) {
      if (theirs.step < current_.step) difference = at(theirs.step, file, theirs.line);
      break;
    }
    // The partner has yet to hear of an entry that has not been sent.
    if (account.own.size() == account.unsent) break;
    if (const Entry& own = account.own.front(); own.key != theirs.key) {
      difference = own.step < theirs.step ? at(own.step, file_name_of(own.where), own.where.line)
                                          : at(theirs.step, file, theirs.line);
      break;
    }
    account.own.pop_front();
    left = rest;
  }
  account.theirs.erase(0, account.theirs.size() - left.size());
  return difference;
}

std::optional<Ledger::Difference> Ledger::first_difference() {
  const std::scoped_lock lock(lock_);
  for (auto partner = open_.begin(); partner != open_.end();) {
    Account& account = accounts_[*partner];
    if (auto difference = compare(*partner, account)) return difference;
    partner =
        account.unsent == 0 && account.theirs.empty() ? open_.erase(partner) : std::next(partner);
  }
  return std::nullopt;
}

}  // namespace hetra::detail
