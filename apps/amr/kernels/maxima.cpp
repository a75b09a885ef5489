#include "kernels/maxima.hpp"

#include <limits>

namespace hetra::amr {
namespace {

constexpr Kernel maximum_of_block{
    "maxima",
    [](auto z, auto y, auto x, auto n, const auto& part, auto least_sign, auto to, auto from) {
      const auto over = [&](int d, auto index, const auto& body) {
        const auto start = part.start[d] + index * part.block[d];
        k::loop(k::max(start, 0), k::min(start + part.span[d], part.valid[d]), body);
      };
      auto largest = k::var(x, 0.0);
      auto has_nan = k::var(x, 0);  // a maximum would drop it
      over(2, z, [&](auto l) {
        over(1, y, [&](auto j) {
          // The rows do not wait for each other's comparisons.
          auto in_row = k::var(x, 0.0);
          over(0, x, [&](auto i) {
            const auto value = from(n, offset_in(part.from, l, j, i));
            in_row = k::max(in_row, k::max(value, least_sign * value));
            has_nan |= k::cast<int>(k::isnan(value));
          });
          largest = k::max(largest, in_row);
        });
      });
      to(n, offset_in(part.to, z, y, x)) =
          k::select(has_nan != 0, std::numeric_limits<double>::infinity(), largest);
    }};

MaximaRow row_for(const Maxima& part, const Point& block, const Point& margin) {
  const auto& [blocks, first_result, valid, from] = part;
  MaximaRow row{table_box({{}, blocks.extent()}),
                Corner{Window::dense(first_result, blocks), blocks.lo}.strided(),
                Corner{from, valid.lo}.strided()};
  for (int d = 0; d < 3; ++d) {
    row.start[d] = static_cast<int>(blocks.lo[d] * block[d] - margin[d] - valid.lo[d]);
    row.valid[d] = static_cast<int>(valid.extent()[d]);
    row.block[d] = static_cast<int>(block[d]);
    row.span[d] = static_cast<int>(block[d] + 2 * margin[d]);
  }
  return row;
}

void find_maxima(Sequence& sequence, const BoxTable<MaximaRow>& table, bool ignores_signs,
                 const Field& to, const Field& from) {
  const auto& span = table.rows()[0].span;
  const double values = static_cast<double>(table.items()) * span[0] * span[1] * span[2];
  sequence.parallel_for(table, 1, maximum_of_block, ignores_signs ? -1.0 : 1.0, out(to.array),
                        in(from.array), cost(Cost{2 * values, values * sizeof(double)}));
}

}  // namespace

MaximaList::MaximaList(const std::vector<Maxima>& parts, const Point& block, const Point& margin,
                       bool has_two_passes) {
  std::vector<MaximaRow> first;
  std::vector<MaximaRow> last;
  Index between = 0;
  for (const Maxima& part : parts) {
    if (!has_two_passes) {
      last.push_back(row_for(part, block, margin));
      continue;
    }
    Cells lines = part.blocks;
    std::tie(lines.lo[0], lines.hi[0]) = std::pair(part.valid.lo[0], part.valid.hi[0]);
    first.push_back(row_for({lines, between, part.valid, part.from}, {1, block[1], block[2]},
                            {0, margin[1], margin[2]}));
    last.push_back(row_for({part.blocks, part.first_result, lines, Window::dense(between, lines)},
                           {block[0], 1, 1}, {margin[0], 0, 0}));
    between += lines.size();
  }
  first_ = BoxTable(std::move(first));
  last_ = BoxTable(std::move(last));
}

void MaximaList::run(Sequence& sequence, const Field& to, const Field& from,
                     bool ignores_signs) const {
  if (first_.items() == 0) return find_maxima(sequence, last_, ignores_signs, to, from);
  const Field between{sequence.temporary<double>(Extent{1, first_.items()})};
  find_maxima(sequence, first_, ignores_signs, between, from);
  find_maxima(sequence, last_, ignores_signs, to, between);
}

}  // namespace hetra::amr
