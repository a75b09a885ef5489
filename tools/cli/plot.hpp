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

// No value is negative, nor 0 on a logarithmic axis.
struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  bool is_y_logarithmic = false;
  std::vector<Curve> curves;
  bool is_x_logarithmic = true;
};

// Throws FileError.
void write_svg(const std::filesystem::path& file, const Plot& plot);

}  // namespace hetra::cli
