#include "kernels/maxima.hpp"

#include <limits>

namespace hetra::amr {
namespace {

constexpr Kernel maximum_of_block{
    "maxima", [](auto z, auto y, auto x, auto n, const auto& part, auto to, auto from) {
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
            in_row = k::max(in_row, value);
            has_nan |= k::cast<int>(k::isnan(value));
          });
          largest = k::max(largest, in_row);
        });
      });
      to(n, offset_in(part.to, z, y, x)) =
          k::select(has_nan != 0, std::numeric_limits<double>::infinity(), largest);
    }};

}  // namespace

MaximaList::MaximaList(const std::vector<Maxima>& parts, const Point& block, const Point& margin)
    : span_(block + margin + margin) {
  std::vector<MaximaRow> rows;
  rows.reserve(parts.size());
  for (const auto& [blocks, first_result, valid, from] : parts) {
    MaximaRow& row = rows.emplace_back(
        MaximaRow{table_box({{}, blocks.extent()}),
                  Corner{Window::dense(first_result, blocks), blocks.lo}.strided(),
                  Corner{from, valid.lo}.strided()});
    const Point start = blocks.lo * block - margin - valid.lo;
    for (int d = 0; d < 3; ++d) {
      row.start[d] = static_cast<int>(start[d]);
      row.valid[d] = static_cast<int>(valid.extent()[d]);
      row.block[d] = static_cast<int>(block[d]);
      row.span[d] = static_cast<int>(span_[d]);
    }
  }
  table_ = BoxTable(std::move(rows));
}

void MaximaList::run(Sequence& sequence, const Field& to, const Field& from) const {
  const auto values = static_cast<double>(table_.items() * span_.size());
  sequence.parallel_for(table_, 1, maximum_of_block, out(to), in(from),
                        cost(Cost{2 * values, values * sizeof(double)}));
}

}  // namespace hetra::amr
