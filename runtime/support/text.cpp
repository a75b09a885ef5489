#include "support/text.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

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

std::string describe(SourceLine where) { return fmt::format("{}:{}", where.file, where.line); }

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

}  // namespace hetra::detail
