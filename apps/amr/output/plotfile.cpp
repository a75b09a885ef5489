#include <hetra/amr/snapshot.hpp>
#include <hetra/error.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <fstream>

#include "mesh/geometry.hpp"
#include "output/set_aside.hpp"

namespace hetra::amr {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "the FAB header says so");

// Its high corner is inclusive, and the third part says that the values are at cell centres.
std::string box_text(const Cells& box, int dimensions) {
  const auto corner = [&](const Point& point) {
    return fmt::format("({})", fmt::join(std::span(std::array{point[0], point[1], point[2]}.data(),
                                                   static_cast<std::size_t>(dimensions)),
                                         ","));
  };
  return fmt::format("({} {} {})", corner(box.lo), corner(box.hi - ones), corner({}));
}

void write_plain(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream stream(path, std::ios::binary);
  write(stream);
  stream.close();
  if (!stream) throw std::system_error(errno, std::generic_category());
}

std::string header_text(const Snapshot& snapshot) {
  const Domain& domain = snapshot.domain;
  const auto& levels = snapshot.levels;
  const std::vector<Geometry> geometries = geometries_of(domain, levels);
  const auto dimensions = static_cast<std::size_t>(domain.dimensions);
  std::string text = fmt::format("HyperCLaw-V1.1\n{}\n", snapshot.components.size());
  const auto line_of = [&](std::size_t count, const auto& item) {
    for (std::size_t i = 0; i < count; ++i) text += fmt::format("{} ", item(i));
    text += '\n';
  };
  for (std::string name : snapshot.components) {
    std::ranges::replace_if(name, [](unsigned char letter) { return letter <= ' '; }, '_');
    text += name + '\n';
  }
  text += fmt::format("{}\n{}\n{}\n", dimensions, snapshot.progress.time, levels.size() - 1);
  line_of(dimensions, [&](std::size_t d) { return domain.prob_lo[d]; });
  line_of(dimensions, [&](std::size_t d) { return domain.prob_hi[d]; });
  line_of(levels.size() - 1, [&](std::size_t l) { return levels[l].ref_ratio; });
  line_of(levels.size(),
          [&](std::size_t l) { return box_text(geometries[l].cells(), domain.dimensions); });
  line_of(levels.size(), [&](std::size_t l) { return levels[l].steps; });
  for (const Geometry& geometry : geometries) {
    line_of(dimensions, [&](std::size_t d) { return geometry.spacing(static_cast<int>(d)); });
  }
  text += "0\n0\n";
  for (std::size_t l = 0; l < levels.size(); ++l) {
    text += fmt::format("{} {} {}\n{}\n", l, levels[l].grids.size(), snapshot.progress.time,
                        levels[l].steps);
    for (const Snapshot::Grid& grid : levels[l].grids) {
      for (int d = 0; d < domain.dimensions; ++d) {
        const auto at = [&](Index cell) {
          return domain.prob_lo[static_cast<std::size_t>(d)] +
                 static_cast<double>(cell) * geometries[l].spacing(d);
        };
        text += fmt::format("{} {}\n", at(grid.cells.lo[d]), at(grid.cells.hi[d]));
      }
    }
    text += fmt::format("Level_{}/Cell\n", l);
  }
  return text;
}

void write_level(const fs::path& folder, const Snapshot& snapshot, const Snapshot::Level& level) {
  const std::size_t components = snapshot.components.size();
  std::string boxes;
  std::string places;
  std::string minima;
  std::string maxima;
  fs::create_directory(folder);
  write_plain(folder / "Cell_D_00000", [&](std::ostream& data) {
    std::size_t offset = 0;
    for (const Snapshot::Grid& grid : level.grids) {
      const std::string box = box_text(grid.cells, snapshot.domain.dimensions);
      boxes += box + '\n';
      places += fmt::format("FabOnDisk: Cell_D_00000 {}\n", offset);
      const std::string start = fmt::format(
          "FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))){} {}\n", box, components);
      const std::string_view bytes(reinterpret_cast<const char*>(grid.values.data()),
                                   grid.values.size() * sizeof(double));
      data << start << bytes;
      offset += start.size() + bytes.size();
      const std::size_t size = grid.values.size() / components;
      for (std::size_t n = 0; n < components; ++n) {
        const auto [least, most] =
            std::ranges::minmax(std::span(grid.values).subspan(n * size, size));
        minima += fmt::format("{:.17e},", least);
        maxima += fmt::format("{:.17e},", most);
      }
      minima += '\n';
      maxima += '\n';
    }
  });
  write_plain(folder / "Cell_H", [&](std::ostream& header) {
    header << fmt::format("1\n1\n{0}\n0\n({1} 0\n{2})\n{1}\n{3}\n{1},{0}\n{4}\n{1},{0}\n{5}",
                          components, level.grids.size(), boxes, places, minima, maxima);
  });
}

// Whether every file of the draft is already there, byte for byte.
bool is_written(const fs::path& draft, const fs::path& path) {
  return std::ranges::all_of(
      fs::recursive_directory_iterator(draft), [&](const fs::directory_entry& entry) {
        if (entry.is_directory()) return true;
        std::ifstream fresh(entry.path(), std::ios::binary);
        std::ifstream earlier(path / entry.path().lexically_relative(draft), std::ios::binary);
        using Bytes = std::istreambuf_iterator<char>;
        return earlier && std::equal(Bytes(fresh), Bytes(), Bytes(earlier), Bytes());
      });
}

}  // namespace

void write_plotfile(const fs::path& path, const Snapshot& snapshot) {
  const fs::path draft =
      path.parent_path() / fmt::format(".{}.{}", path.filename().string(), getpid());
  try {
    fs::create_directories(draft);
    write_plain(draft / "Header", [&](std::ostream& header) { header << header_text(snapshot); });
    for (std::size_t level = 0; level < snapshot.levels.size(); ++level) {
      write_level(draft / fmt::format("Level_{}", level), snapshot, snapshot.levels[level]);
    }
    if (is_written(draft, path)) {
      fs::remove_all(draft);
      return;
    }
    set_aside(path);
    fs::rename(draft, path);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw FileError(fmt::format("cannot write {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace hetra::amr
