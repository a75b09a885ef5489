#include "output/plotfile.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <fstream>

#include "mesh/geometry.hpp"
#include "output/draft.hpp"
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

fs::path folder_of(std::size_t level) { return fmt::format("Level_{}", level); }

std::string data_file_of(std::size_t rank) { return fmt::format("Cell_D_{:05}", rank); }

bool have_same_bytes(const fs::path& one, const fs::path& other) {
  std::ifstream fresh(one, std::ios::binary);
  std::ifstream earlier(other, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return earlier && std::equal(Bytes(fresh), Bytes(), Bytes(earlier), Bytes());
}

void write_grids(std::ostream& data, const Snapshot& snapshot, std::size_t level,
                 std::vector<double>& records) {
  const std::size_t components = snapshot.components.size();
  std::size_t offset = 0;
  for (double place = -1; const Snapshot::Grid& grid : snapshot.levels[level].grids) {
    ++place;
    if (grid.values.empty()) continue;
    records.insert(records.end(), {static_cast<double>(level), place, static_cast<double>(offset)});
    const std::string start =
        fmt::format("FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))){} {}\n",
                    box_text(grid.cells, snapshot.domain.dimensions), components);
    const std::string_view bytes(reinterpret_cast<const char*>(grid.values.data()),
                                 grid.values.size() * sizeof(double));
    data << start << bytes;
    offset += start.size() + bytes.size();
    const std::size_t size = grid.values.size() / components;
    for (std::size_t n = 0; n < components; ++n) {
      const auto [least, most] =
          std::ranges::minmax(std::span(grid.values).subspan(n * size, size));
      records.insert(records.end(), {least, most});
    }
  }
}

// A grid's lines in the header of its level.
struct GridLines {
  std::string place;
  std::string minima;
  std::string maxima;
};

std::vector<std::vector<GridLines>> lines_of(const Snapshot& snapshot,
                                             std::span<const PlotPart> parts) {
  std::vector<std::vector<GridLines>> lines;
  lines.reserve(snapshot.levels.size());
  for (const Snapshot::Level& level : snapshot.levels) lines.emplace_back(level.grids.size());
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    for (auto next = parts[rank].records.begin(); next != parts[rank].records.end();) {
      const auto whole = [&] { return static_cast<std::size_t>(*next++); };
      std::vector<GridLines>& level = lines[whole()];
      GridLines& grid = level[whole()];
      grid.place = fmt::format("FabOnDisk: {} {}", data_file_of(rank), whole());
      for (std::size_t n = 0; n < snapshot.components.size(); ++n) {
        grid.minima += fmt::format("{:.17e},", *next++);
        grid.maxima += fmt::format("{:.17e},", *next++);
      }
    }
  }
  return lines;
}

std::string level_header(const Snapshot& snapshot, std::size_t level,
                         std::span<const GridLines> lines) {
  std::string boxes;
  for (const Snapshot::Grid& grid : snapshot.levels[level].grids)
    boxes += box_text(grid.cells, snapshot.domain.dimensions) + '\n';
  const auto all = [&](std::string GridLines::* line) {
    std::string text;
    for (const GridLines& grid : lines) text += grid.*line + '\n';
    return text;
  };
  return fmt::format("1\n1\n{0}\n0\n({1} 0\n{2})\n{1}\n{3}\n{1},{0}\n{4}\n{1},{0}\n{5}",
                     snapshot.components.size(), lines.size(), boxes, all(&GridLines::place),
                     all(&GridLines::minima), all(&GridLines::maxima));
}

}  // namespace

void make_plot_folders(const fs::path& draft, std::size_t levels) {
  fs::create_directories(draft);
  for (std::size_t level = 0; level < levels; ++level)
    fs::create_directory(draft / folder_of(level));
}

PlotPart write_plot_part(const fs::path& draft, const fs::path& path, const Snapshot& snapshot,
                         int rank) {
  PlotPart part;
  for (std::size_t level = 0; level < snapshot.levels.size(); ++level) {
    const auto is_own = [](const Snapshot::Grid& grid) { return !grid.values.empty(); };
    if (std::ranges::none_of(snapshot.levels[level].grids, is_own)) continue;
    const fs::path file = folder_of(level) / data_file_of(static_cast<std::size_t>(rank));
    write_plain(draft / file,
                [&](std::ostream& data) { write_grids(data, snapshot, level, part.records); });
    part.is_there_already = part.is_there_already && have_same_bytes(draft / file, path / file);
  }
  return part;
}

void finish_plotfile(const fs::path& draft, const fs::path& path, const Snapshot& snapshot,
                     std::span<const PlotPart> parts) {
  bool is_there_already = std::ranges::all_of(parts, &PlotPart::is_there_already);
  const auto write_header = [&](const fs::path& file, const std::string& text) {
    write_plain(draft / file, [&](std::ostream& header) { header << text; });
    is_there_already = is_there_already && have_same_bytes(draft / file, path / file);
  };
  write_header("Header", header_text(snapshot));
  for (std::size_t level = 0; const auto& lines : lines_of(snapshot, parts)) {
    write_header(folder_of(level) / "Cell_H", level_header(snapshot, level, lines));
    ++level;
  }
  if (is_there_already) return;
  set_aside(path);
  fs::rename(draft, path);
}

void write_plotfile(const fs::path& path, const Snapshot& snapshot) {
  require_all_values(snapshot, path);
  const Draft draft(path, getpid(), true);
  writing_to(path, [&] {
    make_plot_folders(draft.path(), snapshot.levels.size());
    const PlotPart all = write_plot_part(draft.path(), path, snapshot, 0);
    finish_plotfile(draft.path(), path, snapshot, {&all, 1});
  });
}

}  // namespace hetra::amr
