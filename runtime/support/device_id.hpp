#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

namespace hetra::detail {

// A device's place among those of a runtime.
enum class DeviceId : int {};  // NOLINT(performance-enum-size)

// As policies and traces name it.
constexpr int number_of(DeviceId device) { return static_cast<int>(device); }
constexpr std::size_t index_of(DeviceId device) { return static_cast<std::size_t>(device); }

// One element for each device.
template <class T>
class PerDevice : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  T& operator[](DeviceId device) { return this->data()[index_of(device)]; }
  const T& operator[](DeviceId device) const { return this->data()[index_of(device)]; }
};

class DeviceSet {
 public:
  static constexpr std::size_t capacity = 64;

  struct Iterator {
    using value_type = DeviceId;
    using difference_type = std::ptrdiff_t;

    DeviceId operator*() const { return DeviceId{std::countr_zero(rest)}; }
    Iterator& operator++() { return *this = {rest & (rest - 1)}; }
    Iterator operator++(int) { return std::exchange(*this, {rest & (rest - 1)}); }
    bool operator==(const Iterator&) const = default;

    std::uint64_t rest = 0;
  };

  DeviceSet() = default;
  explicit DeviceSet(DeviceId only) : bits_(bit_of(only)) {}
  static DeviceSet first(std::size_t count) {
    DeviceSet devices;
    devices.bits_ = count == 0 ? 0 : UINT64_MAX >> (capacity - count);
    return devices;
  }

  bool contains(DeviceId device) const { return (bits_ & bit_of(device)) != 0; }
  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  std::uint64_t bits() const { return bits_; }
  void add(DeviceId device) { bits_ |= bit_of(device); }
  void remove(DeviceId device) { bits_ &= ~bit_of(device); }
  bool operator==(const DeviceSet&) const = default;

  // In the order of their ids. The set may change meanwhile, which the loop does not see.
  Iterator begin() const { return {bits_}; }
  static Iterator end() { return {}; }

 private:
  static std::uint64_t bit_of(DeviceId device) { return std::uint64_t{1} << index_of(device); }

  std::uint64_t bits_ = 0;
};

}  // namespace hetra::detail
