// CUDA source, compiled for the host and loaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "interface.hpp"

namespace hetra::test::cuda {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::size_t size = 0;

  // Written so that no sum can wrap round.
  bool holds(std::uintptr_t address, std::size_t bytes) const {
    return address - begin <= size && bytes <= size - (address - begin);
  }
};

class HostModule {
 public:
  struct Entry {
    std::string name;
    HostKernel kernel;
    std::size_t most_threads = 0;  // in a block
  };

  // The module stays loaded, and its library is kept on disk for later processes. Throws
  // std::runtime_error with the compiler's log.
  static HostModule& of(const std::string& source);

  std::span<const Entry> entries() const { return entries_; }
  std::span<const AddressRange> shared_arrays() const { return shared_arrays_; }

  // Sends the module's calls to `executor` for as long as the lock is held. Its shared arrays exist
  // once, so the two GPUs take turns.
  [[nodiscard]] std::unique_lock<std::mutex> attach(Executor& executor);

  explicit HostModule(const std::string& source);

 private:
  void load(const std::filesystem::path& file);

  std::vector<Entry> entries_;
  std::vector<AddressRange> shared_arrays_;
  Executor** executor_ = nullptr;
  std::mutex running_;
};

}  // namespace hetra::test::cuda
