#pragma once

#include <hetra/runtime.hpp>

#include <algorithm>
#include <ranges>
#include <vector>

namespace hetra::sparse {

// `outgoing` has a list for each rank. This gives `take` what each rank has for this one, in the
// order of the ranks. All of them call it.
template <class Item>
void exchange(Runtime& runtime, const std::vector<std::vector<Item>>& outgoing, const auto& take) {
  std::vector<Index> sizes(outgoing.size());
  std::ranges::transform(outgoing, sizes.begin(), [](const auto& to) { return std::ssize(to); });
  Ownership<1> senders;
  std::vector<Ownership<1>> inboxes(outgoing.size());
  Index end = 0;
  for (int from = 0; const std::vector<Index>& theirs : runtime.all_gather(sizes)) {
    const Index begin = end;
    for (std::size_t to = 0; to < theirs.size(); end += theirs[to++]) {
      if (theirs[to] > 0) inboxes[to].push_back({{end, end + theirs[to]}, from});
    }
    senders.push_back({{begin, end}, from++});
  }
  const auto items = runtime.buffer<Item>(end);
  runtime.distribute(items, senders);
  for (const auto& [box, from] : senders) {
    const auto view = runtime.scatter(items.slice(box), from);
    if (from == runtime.rank()) std::ranges::copy(outgoing | std::views::join, view.data());
  }
  for (int to = 0; to < runtime.ranks(); ++to) {
    for (const Portion<1>& letter : inboxes[to]) {
      for (const Item& item : runtime.gather(items.slice(letter.box), to)) take(item);
    }
  }
}

}  // namespace hetra::sparse
