#include "ranks/blame.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "ranks/bytes.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

struct BlameHead {
  std::uint64_t step = 0;
  int rank = 0;
  bool is_cancellation = false;
  bool is_unwrapped = false;  // on all the ranks that it speaks for, at this step
};

std::exception_ptr wrapped(const std::exception_ptr& error, int rank, const std::string& text) {
  try {
    std::rethrow_exception(error);
  } catch (...) {
    try {
      std::throw_with_nested(RankError(rank, text));
    } catch (...) {
      return std::current_exception();
    }
  }
}

std::string report_of(const Cause& cause, int rank) {
  if (!cause.blame.report.empty()) return cause.blame.report;
  return fmt::format("rank {}: {}", rank, message_of(cause.error));
}

}  // namespace

void assign_blame(Cause& cause, const Task& task, int rank) {
  const Task* root = &task;
  while (root->parent != nullptr) root = root->parent;
  const std::string name = describe(task.label);
  const std::string message = message_of(cause.error);
  cause.blame = {root->step, rank,
                 message.starts_with(name) ? fmt::format("rank {}: {}", rank, message)
                                           : fmt::format("rank {}: {}: {}", rank, name, message)};
  // A child's parent may still catch it.
  if (root != &task || root->runs_on == every_rank) return;
  cause.error = wrapped(cause.error, rank, cause.blame.report);
  cause.blame.is_wrapped = true;
}

std::string written_blame(const Cause& cause, int rank) {
  const BlameHead head{cause.blame.step, cause.blame.rank.value_or(rank), cause.is_cancellation,
                       !cause.blame.is_wrapped};
  return std::string(bytes_of(head)) + report_of(cause, rank);
}

std::shared_ptr<Cause> read_blame(std::string_view written) {
  const auto head = take<BlameHead>(written);
  auto cause = std::make_shared<Cause>();
  cause->is_cancellation = head.is_cancellation;
  cause->blame = {head.step, head.rank, std::string(written), true};
  cause->error = head.is_cancellation
                     ? std::make_exception_ptr(Cancelled(cause->blame.report))
                     : std::make_exception_ptr(RankError(head.rank, cause->blame.report));
  return cause;
}

std::string earlier_blame(const std::string& one, const std::string& other) {
  if (one.empty() && other.empty()) return {};
  const auto head_of = [](std::string_view text) {
    return text.empty() ? BlameHead{UINT64_MAX, INT32_MAX} : take<BlameHead>(text);
  };
  const BlameHead a = head_of(one);
  const BlameHead b = head_of(other);
  const std::string& earlier = std::pair(a.step, a.rank) <= std::pair(b.step, b.rank) ? one : other;
  BlameHead head = head_of(earlier);
  head.is_unwrapped = a.is_unwrapped && b.is_unwrapped && a.step == b.step;
  return std::string(bytes_of(head)).append(earlier, sizeof head);
}

void throw_blame(const std::string& earliest, const std::shared_ptr<Cause>& own) {
  if (earliest.empty()) return;
  std::string_view rest = earliest;
  const auto first = take<BlameHead>(rest);
  if (first.is_unwrapped) own->rethrow();
  if (own) own->observed = true;
  const std::shared_ptr<Cause> cause = read_blame(earliest);
  if (!own || own->is_cancellation || own->blame.step != first.step ||
      own->blame.rank != first.rank) {
    cause->rethrow();
  }
  std::rethrow_exception(
      own->blame.is_wrapped ? own->error : wrapped(own->error, first.rank, cause->blame.report));
}

void succeed_together(FunctionRef<void()> work,
                      FunctionRef<std::vector<std::string>(const std::string&)> all_gather) {
  std::exception_ptr own;
  std::string written;  // a letter for its type, and the message
  const auto note = [&](char type, const std::exception& error) {
    own = std::current_exception();
    written = fmt::format("{}{}", type, error.what());
  };
  try {
    work();
  } catch (const UsageError& error) {
    note('u', error);
  } catch (const FileError& error) {
    note('f', error);
  } catch (const RankError& error) {
    note('r', error);
    written.insert(1, bytes_of(error.rank()));
  } catch (const std::exception& error) {
    note('e', error);
  }
  const std::vector<std::string> all = all_gather(written);
  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  if (first == all.end()) return;
  if (std::ranges::count(all, written) == std::ssize(all)) std::rethrow_exception(own);
  if (first->front() == 'r') {
    std::string_view rest = std::string_view(*first).substr(1);
    const int culprit = take<int>(rest);
    throw RankError(culprit, std::string(rest));
  }
  const auto rank = static_cast<int>(first - all.begin());
  const std::string message = fmt::format("rank {}: {}", rank, first->substr(1));
  if (first->front() == 'u') throw UsageError(message);
  if (first->front() == 'f') throw FileError(message);
  throw RankError(rank, message);
}

}  // namespace hetra::detail
