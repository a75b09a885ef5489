#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hetra::cli {

struct Point {
  double x = 0;
  double y = 0;
};

struct Curve {
  std::string name;
  std::vector<Point> points;
  int colour = 0;
  bool is_dashed = false;
  bool has_dots = false;
};

// The x axis is logarithmic. Every value is positive.
struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  bool is_y_logarithmic = false;
  std::vector<Curve> curves;
};

// Throws FileError.
void write_svg(const std::filesystem::path& file, const Plot& plot);

}  // namespace hetra::cli
