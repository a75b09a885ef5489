#include "together.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hetra::apps {

void together(Runtime& runtime, const std::function<void()>& work) {
  if (runtime.ranks() == 1) return work();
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
  } catch (const std::exception& error) {
    note('e', error);
  }
  const std::vector<std::string> all = runtime.all_gather(written);
  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  if (first == all.end()) return;
  if (std::ranges::count(all, written) == std::ssize(all)) std::rethrow_exception(own);
  const auto rank = static_cast<int>(first - all.begin());
  const std::string message = fmt::format("rank {}: {}", rank, first->substr(1));
  if (first->front() == 'u') throw UsageError(message);
  if (first->front() == 'f') throw FileError(message);
  throw RankError(rank, message);
}

void privately(Runtime& runtime, const char* name, const std::function<void()>& work) {
  if (runtime.ranks() == 1) return work();
  runtime.submit(name, work).get();
}

}  // namespace hetra::apps
