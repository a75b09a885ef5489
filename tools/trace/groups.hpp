#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace hetra::trace {

// The places of some items, gathered by a key and otherwise in their order.
class Groups {
 public:
  // An item whose key is `none` is left out.
  template <class Item, class Key>
  Groups(std::size_t keys, const std::vector<Item>& items, const Key& key_of) : first_(keys + 2) {
    for (const Item& item : items) {
      if (const std::uint32_t key = std::invoke(key_of, item); key != none) ++first_[key + 2];
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    places_.resize(first_.back());
    for (std::uint32_t place = 0; place < items.size(); ++place) {
      const std::uint32_t key = std::invoke(key_of, items[place]);
      if (key != none) places_[first_[key + 1]++] = place;
    }
  }

  std::span<const std::uint32_t> operator[](std::size_t key) const {
    return std::span(places_).subspan(first_[key], first_[key + 1] - first_[key]);
  }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> places_;
};

}  // namespace hetra::trace
