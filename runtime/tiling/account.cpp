#include "tiling/account.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/text.hpp"

namespace hetra::detail {
std::string describe(const Tiling& tiling) {
  const TileShape& shape = tiling.shape();
  std::vector<std::string> sizes;
  for (int axis = 0; axis < 3; ++axis) {
    if (shape.size[axis] > 0 || !sizes.empty())
      sizes.push_back(shape.size[axis] > 0 ? std::to_string(shape.size[axis]) : "all");
  }
  return fmt::format("{} in {} band{}", fmt::join(sizes, " x "), shape.bands.size(),
                     shape.bands.size() == 1 ? "" : "s");
}

void TilingAccount::note_chain(const Run& run) {
  ++chains_;
  replayed_ += run.is_replayed ? 1 : 0;
  for (const std::string_view kernel : run.kernels) ++tiled_[std::string(kernel)];
  ++shapes_[std::string(run.shape)];
  ++ends_[std::string(run.end)];
  seconds_ += run.seconds;
  untiled_seconds_ += run.untiled_seconds;
}

std::string TilingAccount::text() const {
  if (chains_ == 0 && timed_.empty() && refusals_.empty() && !has_postponed_) return {};
  std::string text = fmt::format("chains on the cpu: {} tiled, {} of them with a replayed plan",
                                 chains_, replayed_);
  if (untiled_seconds_ > 0)
    text += fmt::format(", at {:.2f} times the untiled speed", untiled_seconds_ / seconds_);
  text += '\n' + line_of_counts("launches in them", tiled_) + line_of_counts("tiles", shapes_) +
          line_of_counts("ended by", ends_) + line_of_counts("run alone, to be timed", timed_) +
          line_of_counts("too short to tile, ended by", refusals_);
  if (has_postponed_) text += "  a loop whose data fits in the cache began untiled\n";
  if (pauses_ > 0) text += fmt::format("  pauses because tiling did not pay: {}\n", pauses_);
  return text;
}

}  // namespace hetra::detail
