// Values as they travel between ranks, which all run one binary.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace hetra::detail {

template <class T>
  requires std::is_trivially_copyable_v<T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// These remove what they return from the front of `bytes`.
inline std::string_view take_text(std::string_view& bytes, std::size_t size) {
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T take(std::string_view& bytes) {
  T value{};
  take_text(bytes, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

inline std::string with_size(std::string_view text) {
  return std::string(bytes_of(text.size())).append(text);
}

inline std::string_view take_sized(std::string_view& bytes) {
  const auto size = take<std::size_t>(bytes);
  return take_text(bytes, size);
}

}  // namespace hetra::detail
