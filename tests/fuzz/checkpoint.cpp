#include <hetra/amr/snapshot.hpp>
#include <hetra/error.hpp>

#include <zlib.h>

#include <cstring>

#include "harness.hpp"
#include "mesh/gridding.hpp"
#include "mesh/validation.hpp"

namespace hetra::fuzz {
namespace {

std::string with_right_checksum(std::string bytes) {
  constexpr std::size_t signature = 16;
  std::uint64_t sum = 0;
  if (bytes.size() < signature + sizeof sum) return bytes;
  const std::size_t end = bytes.size() - sizeof sum;
  sum = crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[signature]), end - signature);
  std::memcpy(&bytes[end], &sum, sizeof sum);
  return bytes;
}

// Any others would be refused before the grids are looked at.
amr::Settings settings_of(const amr::Snapshot& start) {
  amr::Settings settings{start.domain, {}};
  for (const auto& level : start.levels) settings.levels.push_back({level.ref_ratio, amr::ones});
  return settings;
}

}  // namespace

void read(std::string_view bytes) try {
  const auto start = amr::read_checkpoint(file_with(with_right_checksum(std::string(bytes))));
  // A restart compares the components with the problem's first.
  if (start.components.empty()) return;
  const amr::Settings settings = settings_of(start);
  require_consistent(start, settings, amr::Gridding(settings, 3));
  start.total(0);
} catch (const FileError&) {
  return;
} catch (const UsageError&) {
  return;
}

}  // namespace hetra::fuzz
