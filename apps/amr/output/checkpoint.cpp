// docs/amr-files.md has the format.
#include <hetra/amr/snapshot.hpp>
#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fmt/core.h>
#include <zlib.h>

#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

#include "available_memory.hpp"
#include "output/set_aside.hpp"

namespace hetra::amr {
namespace {

static_assert(std::endian::native == std::endian::little,
              "words are written as they lie in memory");

constexpr std::string_view checkpoint_signature = "hetra-checkpoint";
constexpr Index checkpoint_version = 1;

// The whole format, for both directions.
template <class Archive, class State>
void transcribe(Archive& archive, State& snapshot) {
  const auto point = [&](auto& value) {
    for (int d = 0; d < 3; ++d) archive.number(value[d]);
  };
  auto& domain = snapshot.domain;
  archive.number(domain.dimensions);
  point(domain.n_cell);
  for (auto& value : domain.prob_lo) archive.number(value);
  for (auto& value : domain.prob_hi) archive.number(value);
  for (auto& value : domain.is_periodic) archive.number(value);
  archive.number(snapshot.progress.steps);
  archive.number(snapshot.progress.time);
  archive.number(snapshot.progress.dt);
  archive.number(snapshot.progress.cell_updates);
  archive.list(snapshot.components, [&](auto& name) { archive.array(name); });
  archive.array(snapshot.initial_totals);
  archive.list(snapshot.levels, [&](auto& level) {
    archive.number(level.ref_ratio);
    archive.number(level.steps);
    archive.list(level.grids, [&](auto& grid) {
      point(grid.cells.lo);
      point(grid.cells.hi);
      archive.array(grid.values);
    });
  });
}

template <class T>
using Word = std::conditional_t<std::is_same_v<T, double>, double, Index>;

class CheckpointWriter {
 public:
  explicit CheckpointWriter(std::ostream& stream) : stream_(stream) {}

  template <class T>
  void number(T value) {
    const Word<T> word = value;
    bytes(&word, sizeof word);
  }
  void array(const auto& values) {
    number(std::ssize(values));
    bytes(values.data(), values.size() * sizeof(values[0]));
  }
  void list(const auto& items, const auto& each) {
    number(std::ssize(items));
    for (const auto& item : items) each(item);
  }
  void finish() { number(static_cast<Index>(crc_)); }

 private:
  void bytes(const void* data, std::size_t size) {
    if (size > 0) crc_ = crc32_z(crc_, static_cast<const Bytef*>(data), size);
    stream_.write(static_cast<const char*>(data), static_cast<std::streamsize>(size));
  }

  std::ostream& stream_;
  uLong crc_ = 0;
};

// No count is believed beyond what is left of the file.
class CheckpointReader {
 public:
  CheckpointReader(std::istream& stream, std::size_t size) : stream_(stream), left_(size) {}

  template <class T>
  void number(T& value) {
    Word<T> word{};
    bytes(&word, sizeof word);
    value = static_cast<T>(word);
  }
  void array(auto& values) {
    values.resize(count(sizeof(values[0])));
    bytes(values.data(), values.size() * sizeof(values[0]));
  }
  void list(auto& items, const auto& each) {
    for (std::size_t i = count(sizeof(Index)); i > 0; --i) each(items.emplace_back());
  }
  void finish() {
    const auto expected = static_cast<Index>(crc_);
    Index stored = 0;
    number(stored);
    if (stored != expected || left_ != 0) throw FileError("it is damaged: its checksum is wrong");
  }

 private:
  std::size_t count(std::size_t bytes_each) {
    std::size_t value = 0;
    number(value);
    if (value > left_ / bytes_each) throw FileError("it is cut short or damaged");
    return value;
  }
  void bytes(void* data, std::size_t size) {
    if (!stream_.read(static_cast<char*>(data), static_cast<std::streamsize>(size))) {
      throw FileError("it is cut short");
    }
    left_ -= size;
    if (size > 0) crc_ = crc32_z(crc_, static_cast<const Bytef*>(data), size);
  }

  std::istream& stream_;
  std::size_t left_;
  uLong crc_ = 0;
};

Snapshot read_whole(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    throw FileError("it is a folder, as AMReX's checkpoints are, and Hetra reads only its own");
  }
  const std::size_t size = std::filesystem::file_size(path);
  if (const auto shortage = apps::shortage_of(static_cast<double>(size)))
    throw FileError("it " + *shortage);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw FileError(std::strerror(errno));
  std::string signature(checkpoint_signature.size(), ' ');
  stream.read(signature.data(), std::ssize(signature));
  if (signature != checkpoint_signature) throw FileError("it is not a checkpoint of Hetra");
  CheckpointReader reader(stream, size - signature.size());
  Index version = 0;
  reader.number(version);
  if (version != checkpoint_version) {
    throw FileError(fmt::format("it has format version {}, and this Hetra reads {}", version,
                                checkpoint_version));
  }
  Snapshot snapshot;
  transcribe(reader, snapshot);
  reader.finish();
  const auto& [steps, time, dt, updates] = snapshot.progress;
  if (steps < 0 || steps > Index{1} << 32 || updates < 0 || updates > Index{1} << 62 ||
      !std::isfinite(time + dt) || snapshot.initial_totals.size() != snapshot.components.size()) {
    throw FileError("its step, time or totals are not valid");
  }
  return snapshot;
}

Snapshot without_derived(Snapshot snapshot) {
  const std::size_t all = snapshot.components.size();
  snapshot.components.resize(snapshot.initial_totals.size());
  for (Snapshot::Level& level : snapshot.levels) {
    for (Snapshot::Grid& grid : level.grids)
      grid.values.resize(grid.values.size() / all * snapshot.components.size());
  }
  return snapshot;
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const Snapshot& snapshot) {
  const std::size_t kept = snapshot.initial_totals.size();
  if (kept > 0 && kept < snapshot.components.size())
    return write_checkpoint(path, without_derived(snapshot));
  try {
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    if (std::filesystem::is_directory(path)) set_aside(path);  // one of AMReX's
  } catch (const std::system_error& error) {
    throw FileError(fmt::format("cannot write {}: {}", path.string(), error.code().message()));
  }
  replace_file(path, [&](std::ostream& stream) {
    stream << checkpoint_signature;
    CheckpointWriter writer(stream);
    writer.number(checkpoint_version);
    transcribe(writer, snapshot);
    writer.finish();
  });
}

Snapshot read_checkpoint(const std::filesystem::path& path) {
  std::string cause;
  try {
    return read_whole(path);
  } catch (const FileError& error) {
    cause = error.what();
  } catch (const std::system_error& error) {
    cause = error.code().message();
  }
  throw FileError(fmt::format("cannot read the checkpoint {}: {}", path.string(), cause));
}

}  // namespace hetra::amr
