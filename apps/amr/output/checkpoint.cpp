#include "output/checkpoint.hpp"

#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fmt/core.h>
#include <zlib.h>

#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "available_memory.hpp"
#include "output/draft.hpp"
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
  archive.names(snapshot.components);
  archive.array(snapshot.initial_totals);
  archive.list(snapshot.levels, [&](auto& level) {
    archive.begin_level();
    archive.number(level.ref_ratio);
    archive.number(level.steps);
    archive.list(level.grids, [&](auto& grid) {
      point(grid.cells.lo);
      point(grid.cells.hi);
      archive.values(grid);
    });
  });
}

template <class T>
using Word = std::conditional_t<std::is_same_v<T, double>, double, Index>;

// The checksum of a file of which only some bytes are seen. A CRC is linear, so if each byte is
// seen once, the exclusive or of all such checksums is that of the file.
class PartialChecksum {
 public:
  void add(std::span<const std::byte> bytes) {
    if (!bytes.empty())
      crc_ = crc32_z(value(), reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  void skip(std::size_t bytes) { skipped_ += bytes; }
  std::uint32_t value() {
    if (skipped_ > 0)
      crc_ = crc32_combine(crc_, 0, static_cast<z_off_t>(std::exchange(skipped_, 0)));
    return static_cast<std::uint32_t>(crc_);
  }

 private:
  uLong crc_ = 0;
  std::size_t skipped_ = 0;
};

class CheckpointWriter {
 public:
  // Derived fields are the last components, and have no total.
  CheckpointWriter(std::ostream& stream, const Snapshot& snapshot, bool has_outline)
      : stream_(stream),
        has_outline_(has_outline),
        all_(snapshot.components.size()),
        kept_(snapshot.initial_totals.empty() ? all_
                                              : std::min(all_, snapshot.initial_totals.size())) {
    if (has_outline) stream << checkpoint_signature;
    end_ = checkpoint_signature.size();
    written_ = has_outline ? end_ : 0;
  }

  template <class T>
  void number(T value) {
    const Word<T> word = value;
    bytes(std::as_bytes(std::span(&word, 1)), has_outline_);
  }
  void array(const auto& values) {
    number(std::ssize(values));
    bytes(std::as_bytes(std::span(values)), has_outline_);
  }
  void list(const auto& items, const auto& each) {
    number(std::ssize(items));
    for (const auto& item : items) each(item);
  }
  void names(const std::vector<std::string>& all) {
    list(std::span(all).first(kept_), [&](const std::string& name) { array(name); });
  }
  void begin_level() {}
  void values(const Snapshot::Grid& grid) {
    const std::size_t all = grid.values.empty() ? static_cast<std::size_t>(grid.cells.size()) * all_
                                                : grid.values.size();
    const std::size_t count = kept_ == all_ ? all : all / all_ * kept_;
    number(static_cast<Index>(count));
    if (grid.values.empty()) return skip(count * sizeof(double));
    bytes(std::as_bytes(std::span(grid.values).first(count)), true);
  }
  CheckpointPart finish() { return {checksum_.value(), end_}; }

 private:
  void skip(std::size_t size) {
    checksum_.skip(size);
    end_ += size;
  }
  void bytes(std::span<const std::byte> data, bool is_own) {
    if (!is_own) return skip(data.size());
    if (written_ != end_) stream_.seekp(static_cast<std::streamoff>(end_));
    checksum_.add(data);
    stream_.write(reinterpret_cast<const char*>(data.data()), std::ssize(data));
    written_ = end_ += data.size();
  }

  std::ostream& stream_;
  bool has_outline_;
  std::size_t all_;
  std::size_t kept_;
  std::size_t end_ = 0;      // of what has been written or skipped
  std::size_t written_ = 0;  // where the stream stands
  PartialChecksum checksum_;
};

}  // namespace

// No count is believed beyond what is left of the file.
class CheckpointFile::OutlineReader {
 public:
  explicit OutlineReader(CheckpointFile& file) : file_(file) {}

  template <class T>
  void number(T& value) {
    Word<T> word{};
    bytes(std::as_writable_bytes(std::span(&word, 1)));
    value = static_cast<T>(word);
  }
  void array(auto& values) {
    values.resize(count(sizeof(values[0])));
    bytes(std::as_writable_bytes(std::span(values)));
  }
  void list(auto& items, const auto& each) {
    for (std::size_t i = count(sizeof(Index)); i > 0; --i) each(items.emplace_back());
  }
  void names(std::vector<std::string>& all) {
    list(all, [&](std::string& name) { array(name); });
  }
  void begin_level() { file_.values_.emplace_back(); }
  void values(const Snapshot::Grid& /*grid*/) {
    const std::size_t values = count(sizeof(double));
    file_.values_.back().push_back({next_, values});
    next_ += values * sizeof(double);
  }
  bool is_at_end() const { return next_ == file_.size_; }

 private:
  std::size_t count(std::size_t bytes_each) {
    std::size_t value = 0;
    number(value);
    if (value > (file_.size_ - next_) / bytes_each) throw FileError("it is cut short or damaged");
    return value;
  }
  void bytes(std::span<std::byte> data) {
    file_.read_at(next_, data);
    next_ += data.size();
  }

  CheckpointFile& file_;
  std::size_t next_ = checkpoint_signature.size();
};

CheckpointFile::CheckpointFile(std::filesystem::path path, int shares)
    : path_(std::move(path)), shares_(shares) {
  naming_it([&] { read_outline(); });
}

void CheckpointFile::naming_it(const std::function<void()>& work) const {
  std::string cause;
  try {
    return work();
  } catch (const FileError& error) {
    cause = error.what();
  } catch (const std::system_error& error) {
    cause = error.code().message();
  }
  throw FileError(fmt::format("cannot read the checkpoint {}: {}", path_.string(), cause));
}

// Seeking throws away what the stream has read ahead.
void CheckpointFile::read_at(std::size_t offset, std::span<std::byte> bytes) {
  if (offset != position_) stream_.seekg(static_cast<std::streamoff>(offset));
  if (!stream_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw FileError("it is cut short");
  position_ = offset + bytes.size();
}

void CheckpointFile::read_outline() {
  if (std::filesystem::is_directory(path_)) {
    throw FileError("it is a folder, as AMReX's checkpoints are, and Hetra reads only its own");
  }
  size_ = std::filesystem::file_size(path_);
  if (const auto shortage = apps::shortage_of(static_cast<double>(size_) / shares_))
    throw FileError("it " + *shortage);
  stream_.open(path_, std::ios::binary);
  if (!stream_) throw FileError(std::strerror(errno));
  std::string signature(std::min(size_, checkpoint_signature.size()), ' ');
  read_at(0, std::as_writable_bytes(std::span(signature)));
  if (signature != checkpoint_signature) throw FileError("it is not a checkpoint of Hetra");
  OutlineReader reader(*this);
  Index version = 0;
  reader.number(version);
  if (version != checkpoint_version) {
    throw FileError(fmt::format("it has format version {}, and this Hetra reads {}", version,
                                checkpoint_version));
  }
  transcribe(reader, snapshot);
  reader.number(stored_checksum_);
  if (!reader.is_at_end()) stored_checksum_ = -1;
}

std::uint32_t CheckpointFile::checksum_of_share(int share) {
  const std::size_t first = checkpoint_signature.size();
  const auto length = static_cast<Index>(size_ - first - sizeof stored_checksum_);
  const Box<1> own = blocks(Extent{length}, shares_)[static_cast<std::size_t>(share)].box;
  PartialChecksum checksum;
  std::vector<std::byte> block(std::size_t{1} << 18);
  for (Index at = own.lo[0]; at < own.hi[0]; at += std::ssize(block)) {
    block.resize(std::min(block.size(), static_cast<std::size_t>(own.hi[0] - at)));
    naming_it([&] { read_at(first + static_cast<std::size_t>(at), block); });
    checksum.add(block);
  }
  checksum.skip(static_cast<std::size_t>(length - own.hi[0]));
  return checksum.value();
}

void CheckpointFile::verify(std::uint32_t checksum) const {
  naming_it([&] {
    if (std::cmp_not_equal(checksum, stored_checksum_))
      throw FileError("it is damaged: its checksum is wrong");
    const auto& [steps, time, dt, updates] = snapshot.progress;
    if (steps < 0 || steps > Index{1} << 32 || updates < 0 || updates > Index{1} << 62 ||
        !std::isfinite(time + dt) || snapshot.initial_totals.size() != snapshot.components.size()) {
      throw FileError("its step, time or totals are not valid");
    }
  });
}

void CheckpointFile::load(std::size_t level, std::size_t grid) {
  const Values& stored = values_[level][grid];
  std::vector<double>& values = snapshot.levels[level].grids[grid].values;
  values.resize(stored.count);
  naming_it([&] { read_at(stored.offset, std::as_writable_bytes(std::span(values))); });
}

CheckpointPart write_checkpoint_part(std::ostream& stream, const Snapshot& snapshot,
                                     bool has_outline) {
  CheckpointWriter writer(stream, snapshot, has_outline);
  writer.number(checkpoint_version);
  transcribe(writer, snapshot);
  return writer.finish();
}

void write_checksum(std::ostream& stream, std::uint32_t checksum) {
  const Index word = checksum;
  stream.write(reinterpret_cast<const char*>(&word), sizeof word);
}

void make_way_for_checkpoint(const std::filesystem::path& path) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  if (std::filesystem::is_directory(path)) set_aside(path);
}

void write_checkpoint(const std::filesystem::path& path, const Snapshot& snapshot) {
  require_all_values(snapshot, path);
  writing_to(path, [&] { make_way_for_checkpoint(path); });
  replace_file(path, [&](std::ostream& stream) {
    write_checksum(stream, write_checkpoint_part(stream, snapshot, true).checksum);
  });
}

Snapshot read_checkpoint(const std::filesystem::path& path) {
  CheckpointFile file(path, 1);
  file.verify(file.checksum_of_share(0));
  for (std::size_t level = 0; level < file.snapshot.levels.size(); ++level) {
    for (std::size_t grid = 0; grid < file.snapshot.levels[level].grids.size(); ++grid)
      file.load(level, grid);
  }
  return std::move(file.snapshot);
}

}  // namespace hetra::amr
