#pragma once

#include <hetra/runtime.hpp>

#include <map>
#include <vector>

namespace hetra::sparse {

// `outgoing` has a list for each rank. This gives `take` what each rank has for this one, in the
// order of the ranks. All of them call it.
template <class Item>
void exchange(Runtime& runtime, std::vector<std::vector<Item>> outgoing, const auto& take) {
  std::map<int, std::vector<Item>> letters;
  for (int to = 0; to < std::ssize(outgoing); ++to) {
    auto& items = outgoing[static_cast<std::size_t>(to)];
    if (!items.empty()) letters.emplace(to, std::move(items));
  }
  for (const auto& [from, items] : runtime.all_to_all(letters)) {
    for (const Item& item : items) take(item);
  }
}

}  // namespace hetra::sparse
