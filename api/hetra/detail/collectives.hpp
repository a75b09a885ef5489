// Values that all ranks pass to each other in one call, as bytes.
#pragma once

#include <hetra/detail/submission.hpp>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace hetra::detail {

using BytesByRank = std::map<int, std::string>;
using CombineBytes = std::function<std::string(const std::string&, const std::string&)>;

std::vector<std::string> all_gather(Core& core, std::string own, SourceLine where);
std::string all_reduce(Core& core, std::string own, const CombineBytes& combine, SourceLine where);
BytesByRank all_to_all(Core& core, BytesByRank own, SourceLine where);

template <class T>
auto sendable_part_of(T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    return std::span(&value, 1);
  } else {
    static_assert(std::is_trivially_copyable_v<typename T::value_type>,
                  "only trivially copyable values can be sent to another rank");
    return std::span(value);
  }
}

template <class T>
std::string to_bytes(const T& value) {
  const auto bytes = std::as_bytes(sendable_part_of(value));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// A type without a default constructor is made from `like`.
template <class T>
T from_bytes(const std::string& bytes, const T& like) {
  T value = [&] {
    if constexpr (std::is_trivially_copyable_v<T>) {
      return like;
    } else {
      using Element = typename T::value_type;
      return T(bytes.size() / sizeof(Element), Element{});
    }
  }();
  const auto place = std::as_writable_bytes(sendable_part_of(value));
  bytes.copy(reinterpret_cast<char*>(place.data()), place.size());
  return value;
}

}  // namespace hetra::detail
