#include "common/kernel_cache.hpp"

#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fmt/core.h>

#include <cstdint>
#include <fstream>
#include <system_error>

#include "hash.hpp"

namespace hetra::detail {
namespace {

namespace fs = std::filesystem;

// Far above any kernel. It keeps a stray file from being read into memory.
constexpr std::uintmax_t largest_entry = std::uintmax_t{1} << 28;

// Its length is fixed, so a reader finds the binary without parsing anything.
std::string header_of(std::string_view key, std::string_view binary) {
  return fmt::format("hetra-kernel 1 {:016x} {:016x} {:016x}\n", key.size(), binary.size(),
                     fnv1a(binary));
}

std::string file_for(std::string_view key) { return fmt::format("{:016x}.bin", fnv1a(key)); }

std::string contents_of(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error || size > largest_entry) return {};
  std::string contents(size, '\0');
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(contents.data(), static_cast<std::streamsize>(size))) return {};
  return contents;
}

}  // namespace

std::string KernelCache::key(std::initializer_list<std::string_view> parts) {
  std::string joined;
  for (const auto part : parts) joined += fmt::format("{}:{}\n", part.size(), part);
  return joined;
}

std::optional<std::string> KernelCache::load(std::string_view key) const {
  const auto path = store_.find(Store::Shelf::kernels, file_for(key));
  if (!path) return std::nullopt;
  const std::string entry = contents_of(*path);
  const std::size_t binary_start = header_of({}, {}).size() + key.size();
  if (entry.size() <= binary_start) return std::nullopt;
  std::string binary = entry.substr(binary_start);
  // The whole key is compared, so two keys with one hash only evict each other.
  if (!entry.starts_with(header_of(key, binary).append(key))) return std::nullopt;
  return binary;
}

void KernelCache::store(std::string_view key, std::string_view binary) const {
  try {
    store_.put(Store::Shelf::kernels, file_for(key),
               [&](std::ostream& out) { out << header_of(key, binary) << key << binary; });
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the next run compiles again
  }
}

}  // namespace hetra::detail
