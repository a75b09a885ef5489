// Drives a Device as the runtime would, but synchronously.
#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "device.hpp"

namespace hetra::test {

using detail::Device;
using detail::Memory;
using Devices = std::vector<std::unique_ptr<Device>>;
using Words = std::vector<std::uint32_t>;

// The devices of the kind that CONFORMANCE_KIND names, else of all kinds. With none, it ends the
// program with status 77, which means skipped.
Devices devices_under_test(const std::filesystem::path& cache_dir = {});
Devices devices_of(DeviceKind kind, const std::filesystem::path& cache_dir = {});

// The end of one operation. It aborts if `done` is called twice, or not within minutes.
class Pending {
 public:
  Pending();
  detail::Done done() const;
  bool ended() const;
  detail::Outcome wait() const;  // throws the operation's error
  std::string error() const;     // waits, and is empty on success

 private:
  struct State;
  std::shared_ptr<State> state_;
};

Pending start(Device& device, const detail::Copy& copy);
Pending start(Device& device, detail::Launch launch);

// Contiguous copies of all of `host`.
template <class T>
detail::Copy upload_of(std::vector<T>& host, Memory& memory) {
  return {{.host = reinterpret_cast<std::byte*>(host.data())}, {&memory}, host.size() * sizeof(T)};
}

template <class T>
detail::Copy download_of(Memory& memory, std::vector<T>& host) {
  return {{&memory}, {.host = reinterpret_cast<std::byte*>(host.data())}, host.size() * sizeof(T)};
}

// Throws if the device is out of memory.
std::unique_ptr<Memory> allocate(Device& device, std::size_t bytes);

template <class T>
std::unique_ptr<Memory> upload(Device& device, std::vector<T> values) {
  auto memory = allocate(device, values.size() * sizeof(T));
  start(device, upload_of(values, *memory)).wait();
  return memory;
}

template <class T = std::uint32_t>
std::vector<T> download(Memory& memory, std::size_t count) {
  std::vector<T> values(count);
  start(memory.device(), download_of(memory, values)).wait();
  return values;
}

// No word equals its neighbours, or the same word of another seed.
Words pattern(std::size_t count, std::uint32_t seed);

// The first index at which they differ, or -1. Catch2 would print both vectors whole.
Index first_difference(const Words& a, const Words& b);

template <class T>
detail::Argument scalar(T value, detail::ArgumentKind kind = detail::ArgumentKind::scalar) {
  detail::Argument argument{kind, sizeof(T)};
  std::memcpy(argument.value.data(), &value, sizeof value);
  return argument;
}

inline constexpr detail::Argument words_argument{detail::ArgumentKind::view, sizeof(std::uint32_t)};

inline detail::Box3 range(Index lo, Index hi) { return {{0, 0, lo}, {1, 1, hi}}; }

inline detail::RawView view_of(const Memory& memory, detail::Extent3 extent, Index offset = 0) {
  return {memory.handle(), offset, extent, detail::dense_strides(extent)};
}

// Has a host function for each kind, which copies its chunk of words from argument 0 to 1.
detail::Call copying_work();

std::vector<std::filesystem::path> cache_entries(const std::filesystem::path& cache_dir);

}  // namespace hetra::test
