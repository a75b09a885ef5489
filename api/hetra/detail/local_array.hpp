// The native form of a kernel's local arrays, whose indices --check verifies.
#pragma once

#include <hetra/box.hpp>

#include <array>
#include <cstddef>

namespace hetra::detail {

// Whether this thread runs a body under --check. That never changes during a body, and saying so
// lets run_vectorised() remove every test from the fast code.
[[gnu::const]] bool checks_indices() noexcept;

// Throws UsageError.
[[noreturn]] void refuse_index(Index index, std::size_t size);

constexpr std::size_t checked_index(Index index, std::size_t size) {
  if (!std::is_constant_evaluated() && checks_indices() && static_cast<std::size_t>(index) >= size)
    refuse_index(index, size);
  return static_cast<std::size_t>(index);
}

template <class T, std::size_t Size>
struct LocalArray : std::array<T, Size> {
  using Base = std::array<T, Size>;

  LocalArray& operator=(const Base& other) { return Base::operator=(other), *this; }
  T& operator[](Index index) { return Base::operator[](checked_index(index, Size)); }
  const T& operator[](Index index) const { return Base::operator[](checked_index(index, Size)); }
};

}  // namespace hetra::detail
