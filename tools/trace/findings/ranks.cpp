#include <fmt/core.h>

#include <algorithm>

#include "trace/findings/findings.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {

Finding unbalanced_ranks(const Evidence& evidence) {
  const Time loss = evidence.lost(Cause::other_ranks);
  const std::vector<RankTime>& ranks = evidence.analysis.ranks;
  const auto [least, most] = std::ranges::minmax_element(ranks, {}, &RankTime::busy);
  return {
      "unbalanced_ranks", loss,
      fmt::format("Ranks were idle while others had work waiting: that cost {}. Rank {} computed "
                  "for {}, and rank {} for {}.",
                  evidence.of_run(loss), most - ranks.begin(), duration_text(most->busy),
                  least - ranks.begin(), duration_text(least->busy)),
      "Deal smaller portions in turn, as block_cyclic does, so that every rank has its part of "
      "each stage. A priority() on what other ranks wait for lets them start sooner."};
}

// Beside an accelerator, waiting for data is left to the findings about its copies.
Finding exposed_messages(const Evidence& evidence) {
  Tally buffers;
  for (const Transfer& transfer : evidence.trace().transfers) {
    if (transfer.sender == none) return {};
    buffers.add(transfer.name, transfer.time.length());
  }
  if (evidence.trace().transfers.empty()) return {};
  const Time loss = evidence.lost(Cause::data);
  return {
      "exposed_messages", loss,
      fmt::format("Nothing computed while messages were under way, for {}: {}.",
                  evidence.of_run(loss), evidence.listed(buffers.longest_first())),
      "Give each rank more work between messages, or fewer ranks the same work. Tasks that need "
      "no message can run meanwhile if they are submitted before the program waits."};
}

}  // namespace hetra::trace
