#include "support/text.hpp"

#include <hetra/error.hpp>

#include <fmt/format.h>
#include <algorithm>
#include <span>
#include <vector>

namespace hetra::detail {
namespace {

template <class Format>
std::string join_dimensions(int rank, std::string_view separator, const Format& format) {
  std::string text;
  for (int d = 3 - rank; d < 3; ++d) {
    text += format(d);
    if (d < 2) text += separator;
  }
  return text;
}

}  // namespace

std::string describe(SourceLine where) {
  // A call from C or Fortran may have only a name.
  return where.line == 0 ? where.file : fmt::format("{}:{}", where.file, where.line);
}

std::string describe(const Label& label) {
  return fmt::format("task '{}' ({})", label.name, describe(label.where));
}

std::string describe(const Extent3& extent, int rank) {
  return join_dimensions(rank, " x ", [&](int d) { return std::to_string(extent[d]); });
}

std::string describe(const Box3& box, int rank) {
  return join_dimensions(rank, " x ",
                         [&](int d) { return fmt::format("[{}, {})", box.lo[d], box.hi[d]); });
}

std::string describe_index(const Extent3& at, int rank) {
  return '(' + join_dimensions(rank, ", ", [&](int d) { return std::to_string(at[d]); }) + ')';
}

void misuse(const Label& label, std::string_view message) {
  // The analysis of a kernel names it too.
  const std::string named = fmt::format("kernel '{}': ", label.name);
  if (message.starts_with(named)) message.remove_prefix(named.size());
  throw UsageError(fmt::format("{}: {}", describe(label), message));
}

std::string line_of_counts(std::string_view title, const std::map<std::string, int>& counts) {
  constexpr std::size_t most_listed = 12;
  if (counts.empty()) return {};
  std::vector<std::pair<std::string, int>> ordered(counts.begin(), counts.end());
  std::ranges::stable_sort(ordered, std::greater{}, &std::pair<std::string, int>::second);
  std::vector<std::string> items;
  for (const auto& [name, count] : std::span(ordered).first(std::min(ordered.size(), most_listed)))
    items.push_back(fmt::format("{} ({})", name, count));
  if (ordered.size() > most_listed)
    items.push_back(fmt::format("{} more", ordered.size() - most_listed));
  return fmt::format("  {}: {}\n", title, fmt::join(items, ", "));
}

}  // namespace hetra::detail
