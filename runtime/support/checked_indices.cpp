#include "support/checked_indices.hpp"

#include <hetra/detail/local_array.hpp>
#include <hetra/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace hetra::detail {
namespace {

thread_local bool indices_are_checked = false;

}  // namespace

CheckedIndices::CheckedIndices() : was_on_(std::exchange(indices_are_checked, true)) {}
CheckedIndices::~CheckedIndices() { indices_are_checked = was_on_; }

bool checks_indices() noexcept { return indices_are_checked; }

void refuse_index(Index index, std::size_t size) {
  throw UsageError(
      fmt::format("index {} is outside a local array or table of {} elements", index, size));
}

}  // namespace hetra::detail
