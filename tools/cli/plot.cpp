#include "plot.hpp"

#include <hetra/file.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include "trace/text.hpp"

namespace hetra::cli {
namespace {

constexpr double plot_left = 70;
constexpr double plot_right = 690;
constexpr double plot_top = 40;
constexpr double plot_bottom = 380;
constexpr double legend_top = 440;
constexpr double legend_line = 20;
constexpr std::array colours{"#4477aa", "#ee7733", "#228833", "#aa3377", "#66ccee", "#555555"};

std::string as_xml(const std::string& text) {
  std::string escaped;
  for (const char c : trace::printable(text)) {
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return escaped;
}

struct Axis {
  // A logarithmic axis has its ticks at the powers of `base`; a linear one, base 0, starts at 0.
  Axis(const Plot& plot, double Point::* value, double base, double from, double to)
      : is_logarithmic(base > 0), start(from), end(to) {
    double least = INFINITY;
    double most = 0;
    for (const Curve& curve : plot.curves) {
      for (const Point& point : curve.points) {
        least = std::min(least, point.*value);
        most = std::max(most, point.*value);
      }
    }
    if (most == 0) most = 2;
    double step = std::pow(10, std::floor(std::log10(most / 2)));
    if (most / step > 10) step *= 2;
    ticks = {is_logarithmic ? std::pow(base, std::floor(std::log2(least) / std::log2(base))) : 0};
    while (ticks.size() < 2 || ticks.back() < most) {
      ticks.push_back(is_logarithmic ? ticks.back() * base : ticks.back() + step);
    }
  }

  double operator()(double value) const {
    const double part =
        is_logarithmic ? std::log(value / ticks.front()) / std::log(ticks.back() / ticks.front())
                       : value / ticks.back();
    return start + part * (end - start);
  }

  bool is_logarithmic;
  double start;
  double end;
  std::vector<double> ticks;
};

std::string label(double x, double y, const char* anchor, const std::string& text,
                  const std::string& more = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor,
                     more, as_xml(text));
}

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (const double tick : x.ticks) {
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#ddd'/>", x(tick), plot_top, plot_bottom) +
           label(x(tick), plot_bottom + 18, "middle", fmt::format("{:g}", tick));
  }
  for (const double tick : y.ticks) {
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>", plot_left, y(tick), plot_right) +
           label(plot_left - 6, y(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  return svg;
}

std::string drawn(const Curve& curve, const Axis& x, const Axis& y, double legend_y) {
  const char* colour = colours[curve.colour % colours.size()];
  std::string path;
  std::string dots;
  for (const Point& point : curve.points) {
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x(point.x), y(point.y));
    if (!curve.has_dots) continue;
    dots += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'/>", x(point.x),
                        y(point.y), colour);
  }
  return fmt::format("<path d='{}M{} {}h30' fill='none' stroke='{}' stroke-width='2'{}/>{}\n{}",
                     path, plot_left, legend_y - 4, colour,
                     curve.is_dashed ? " stroke-dasharray='6 4'" : "", dots,
                     label(plot_left + 38, legend_y, "start", curve.name));
}

}  // namespace

void write_svg(const std::filesystem::path& file, const Plot& plot) {
  const Axis x(plot, &Point::x, plot.is_x_logarithmic ? 2 : 0, plot_left, plot_right);
  const Axis y(plot, &Point::y, plot.is_y_logarithmic ? 10 : 0, plot_bottom, plot_top);
  const double middle = (plot_left + plot_right) / 2;
  std::string svg =
      grid(x, y) + label(middle, 24, "middle", plot.title, " font-weight='bold'") +
      label(middle, plot_bottom + 38, "middle", plot.x_label) +
      label(-(plot_top + plot_bottom) / 2, 16, "middle", plot.y_label, " transform='rotate(-90)'");
  double bottom = legend_top;
  for (const Curve& curve : plot.curves) {
    svg += drawn(curve, x, y, bottom);
    bottom += legend_line;
  }
  replace_file(file, [&](std::ostream& out) {
    out << fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
        "font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' fill='#fff'/>\n"
        "{2}</svg>\n",
        plot_right + 30, bottom, svg);
  });
}

}  // namespace hetra::cli
