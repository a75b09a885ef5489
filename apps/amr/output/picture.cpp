#include <hetra/amr/snapshot.hpp>
#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <zlib.h>

#include <cmath>
#include <ostream>

#include "mesh/geometry.hpp"

namespace hetra::amr {
namespace {

using Colour = std::array<unsigned char, 3>;

constexpr double longest_picture_side = 1024;
constexpr std::array<Colour, 4> outline_colours{
    {{110, 120, 140}, {255, 255, 255}, {255, 120, 90}, {0, 0, 0}}};

// From dark blue to yellow, steadily brighter.
Colour shade(double level) {
  constexpr std::array<Colour, 5> stops{
      {{20, 24, 72}, {36, 84, 150}, {36, 156, 148}, {140, 206, 90}, {252, 236, 96}}};
  if (!std::isfinite(level)) return {255, 0, 255};
  const double at = std::clamp(level, 0.0, 1.0) * (stops.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(at), stops.size() - 2);
  Colour colour;
  for (std::size_t c = 0; c < 3; ++c) {
    colour[c] = static_cast<unsigned char>(
        std::lerp(stops[below][c], stops[below + 1][c], at - static_cast<double>(below)));
  }
  return colour;
}

std::string big_endian(uLong value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

// `pixels` has the lowest row first.
void write_png(std::ostream& stream, const std::vector<Colour>& pixels, const Point& size) {
  std::vector<Bytef> rows;
  for (Index y = size[1]; y-- > 0;) {
    rows.push_back(0);  // no filter
    for (const Colour& pixel :
         std::span(pixels.begin() + y * size[0], static_cast<std::size_t>(size[0]))) {
      rows.insert(rows.end(), pixel.begin(), pixel.end());
    }
  }
  uLongf length = compressBound(rows.size());
  std::string packed(length, ' ');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &length, rows.data(), rows.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const auto chunk = [&](const std::string& text) {
    stream << big_endian(text.size() - 4) << text
           << big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
  };
  stream << "\x89PNG\r\n\x1a\n";
  chunk("IHDR" + big_endian(static_cast<uLong>(size[0])) + big_endian(static_cast<uLong>(size[1])) +
        std::string{8, 2, 0, 0, 0});  // 8 bits of red, green and blue
  chunk("IDAT" + packed.substr(0, length));
  chunk("IEND");
}

}  // namespace

void write_picture(const std::filesystem::path& path, const Snapshot& snapshot, int component) {
  if (component < 0 || component >= std::ssize(snapshot.components)) {
    throw UsageError("there is no component " + std::to_string(component));
  }
  const Domain& domain = snapshot.domain;
  const double width = domain.prob_hi[0] - domain.prob_lo[0];
  const double height = domain.prob_hi[1] - domain.prob_lo[1];
  const auto pixels_for = [&](double length) {
    return std::max(1L, std::lround(longest_picture_side * length / std::max(width, height)));
  };
  const Cells picture{{}, {pixels_for(width), pixels_for(height), 1}};
  const auto count = static_cast<std::size_t>(picture.size());
  std::vector<double> values(count);
  std::vector<const Colour*> outlines(count);
  // Finer grids paint over coarser ones.
  for (const Geometry& geometry : geometries_of(domain, snapshot.levels)) {
    const auto level = static_cast<std::size_t>(geometry.level());
    const Point& cells = geometry.cells().hi;
    const auto pixel_at = [&](const Point& corner, Index z) {
      return Point{divided_up(corner[0] * picture.hi[0], cells[0]),
                   divided_up(corner[1] * picture.hi[1], cells[1]), z};
    };
    const Index z = cells[2] / 2;
    for (const Snapshot::Grid& grid : snapshot.levels[level].grids) {
      if (z < grid.cells.lo[2] || z >= grid.cells.hi[2]) continue;
      const Cells area{pixel_at(grid.cells.lo, 0), pixel_at(grid.cells.hi, 1)};
      for_each_point(area, [&](const Point& pixel) {
        const Point cell{pixel[0] * cells[0] / picture.hi[0], pixel[1] * cells[1] / picture.hi[1],
                         z};
        const auto at = static_cast<std::size_t>(position_in(picture, pixel));
        values[at] = grid.values[static_cast<std::size_t>(component * grid.cells.size() +
                                                          position_in(grid.cells, cell))];
        const bool is_edge = common(grown(area, {-1, -1, 0}), {pixel, pixel + ones}).empty();
        outlines[at] = is_edge ? &outline_colours[level % outline_colours.size()] : nullptr;
      });
    }
  }
  const auto [least, most] = std::ranges::minmax(values);
  std::vector<Colour> pixels(count);
  for (std::size_t i = 0; i < count; ++i) {
    pixels[i] = outlines[i] != nullptr
                    ? *outlines[i]
                    : shade(most == least ? 0 : (values[i] - least) / (most - least));
  }
  replace_file(path, [&](std::ostream& stream) { write_png(stream, pixels, picture.hi); });
}

}  // namespace hetra::amr
