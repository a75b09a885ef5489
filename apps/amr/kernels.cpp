#include "kernels.hpp"

#include <hetra/k.hpp>

#include <limits>

namespace hetra::amr {
namespace {

// Every table starts with a box's size, the cells of all boxes before it, and its two windows.
struct Column {
  static constexpr int size = 0, before = 3, to = 4, from = 7, own = 10;
};

class TableWriter {
 public:
  void add(const Point& size, const Corner& to, const Corner& from,
           std::initializer_list<Index> own) {
    append({size[0], size[1], size[2], cells_});
    for (const Corner* end : {&to, &from}) {
      append({end->window(end->corner), end->window.row, end->window.plane});
    }
    append(own);
    cells_ += size.size();
    columns_ = Column::own + std::ssize(own);
  }
  detail::Table table(const Site& site) && { return {site, std::move(values_), columns_}; }

 private:
  void append(std::initializer_list<Index> values) {
    for (const Index value : values) values_.push_back(static_cast<int>(value));
  }

  std::vector<int> values_;
  Index cells_ = 0;
  Index columns_ = 1;
};

Index cells_of(const detail::Table& table) {
  if (table.rows() == 0) return 0;
  const int* const last = &table.view()(table.rows() - 1, 0);
  return last[Column::before] + Index{last[0]} * last[1] * last[2];
}

Cost cost_of(Index cells, const Field& field, double flops, double elements) {
  const auto values = static_cast<double>(cells * field.buffer.extent(0));
  return {values * flops, values * elements * sizeof(double)};
}

auto offset_in(const auto& column, int window, auto x, auto y, auto z) {
  return column(window) + x + y * column(window + 1) + z * column(window + 2);
}

// Calls Body(column, component, x, y, z, to, arguments...) for each cell of each box.
template <class Body>
struct EachCell {
  void operator()(auto item, auto table, auto to, auto... args) const {
    auto box = k::var(item, 0);
    auto end = k::var(item, k::cast<int>(table.extent(0)));
    k::loop_while([&] { return end - box > 1; },
                  [&] {
                    const auto middle = (box + end) / 2;
                    k::when(
                        table(middle, Column::before) <= item, [&] { box = middle; },
                        [&] { end = middle; });
                  });
    const auto column = [&](int which) { return table(box, which); };
    const auto n = k::cast<int>(item) - column(Column::before);
    const auto rows = n / column(Column::size);
    k::loop(0, to.extent(0), [&](auto component) {
      Body{}(column, component, n % column(Column::size), rows % column(Column::size + 1),
             rows / column(Column::size + 1), to, args...);
    });
  }

  template <class... Args>
  static void whole(View<const int, 2> table, View<double, 2> to, Args... args) {
    // Indices of 64 bits cannot wrap, which lets the compiler vectorise.
    constexpr Kernel cells{
        "cells", [](Index z, Index y, Index x, const int* row, Index component, auto... rest) {
          Body{}([row](int which) { return Index{row[which]}; }, component, x, y, z, rest...);
        }};
    for (Index box = 0; box < table.extent(0); ++box) {
      const int* const row = &table(box, 0);
      for (Index component = 0; component < to.extent(0); ++component) {
        run_here(Box<3>{{}, {row[2], row[1], row[0]}}, cells, row, component, to, args...);
      }
    }
  }
};

struct MoveColumn {
  static constexpr int span = Column::own, axis = span + 3, sign = axis + 1;
};

struct MoveCell {
  void operator()(const auto& column, auto n, auto x, auto y, auto z, auto to, auto from,
                  auto x_weight, auto y_weight, auto z_weight, auto adds) const {
    const auto span = [&](int d) { return column(MoveColumn::span + d); };
    const auto axis = column(MoveColumn::axis);
    auto sum = k::var(x, 0.0);
    k::loop(0, k::max(span(2), 1), [&](auto l) {
      k::loop(0, k::max(span(1), 1), [&](auto j) {
        const auto first =
            offset_in(column, Column::from, x * span(0), y * span(1) + j, z * span(2) + l);
        k::loop(0, k::max(span(0), 1),
                [&](auto i) { sum += from(axis * to.extent(0) + n, first + i); });
      });
    });
    const auto value = sum * k::cast<double>(column(MoveColumn::sign)) *
                       k::select(axis == 0, x_weight, k::select(axis == 1, y_weight, z_weight));
    auto&& target = to(n, offset_in(column, Column::to, x, y, z));
    if constexpr (std::is_same_v<decltype(adds), bool>) {
      target = adds ? target + value : value;
    } else {
      // In a corner between levels, two faces correct one cell.
      k::when(adds, [&] { k::atomic_add(target, value); }, [&] { target = value; });
    }
  }
};

struct MoveCode : EachCell<MoveCell> {
  // Most moves are plain copies of short rows.
  static void whole(View<const int, 2> table, View<double, 2> to, View<const double, 2> from,
                    double x_weight, double y_weight, double z_weight, bool adds) {
    for (Index box = 0; box < table.extent(0); ++box) {
      const int* const row = &table(box, 0);
      const auto column = [row](int which) { return Index{row[which]}; };
      const auto is_one = [&](int which) { return row[which] == 1; };
      if (row[MoveColumn::axis] != 0 || !is_one(MoveColumn::sign) || !is_one(MoveColumn::span) ||
          !is_one(MoveColumn::span + 1) || !is_one(MoveColumn::span + 2)) {
        EachCell::whole({row, {1, table.extent(1)}, {table.extent(1), 1}}, to, from, x_weight,
                        y_weight, z_weight, adds);
        continue;
      }
      for (Index n = 0; n < to.extent(0); ++n) {
        for (Index z = 0; z < row[2]; ++z) {
          for (Index y = 0; y < row[1]; ++y) {
            scale_row(&to(n, offset_in(column, Column::to, 0, y, z)),
                      &from(n, offset_in(column, Column::from, 0, y, z)), row[0], x_weight, adds);
          }
        }
      }
    }
  }

  static void scale_row(double* __restrict to, const double* __restrict from, Index count,
                        double weight, bool adds) {
    for (Index x = 0; x < count; ++x) to[x] = (adds ? to[x] : 0) + weight * from[x];
  }
};

struct InterpolationColumn {
  static constexpr int phase = Column::own, step = phase + 3;
};

template <int Dimensions>
struct InterpolateCell {
  void operator()(const auto& column, auto n, auto x, auto y, auto z, auto to, auto coarse,
                  auto bits, auto width) const {
    const auto fine = [&](int d, auto index) {
      return column(InterpolationColumn::phase + d) + index * column(InterpolationColumn::step + d);
    };
    const auto at =
        offset_in(column, Column::from, fine(0, x) >> bits, fine(1, y) >> bits, fine(2, z) >> bits);
    const auto centre = coarse(n, at);
    auto rise = k::var(x, 0.0);
    auto reach = k::var(x, 0.0);
    auto lowest = k::var(x, centre);
    auto highest = k::var(x, centre);
    const auto add_axis = [&](auto index, auto stride) {
      const auto before = coarse(n, at - stride);
      const auto after = coarse(n, at + stride);
      const auto left = 2 * (centre - before);
      const auto right = 2 * (after - centre);
      const auto slope = k::clamp((after - before) / 2, k::min(k::max(left, right), 0.0),
                                  k::max(k::min(left, right), 0.0));
      rise += slope * ((k::cast<double>(index & ((1 << bits) - 1)) + 0.5) * width - 0.5);
      reach += k::abs(slope) * (0.5 - width / 2);
      lowest = k::min(lowest, k::min(before, after));
      highest = k::max(highest, k::max(before, after));
    };
    add_axis(fine(0, x), 1);
    add_axis(fine(1, y), column(Column::from + 1));
    if constexpr (Dimensions == 3) add_axis(fine(2, z), column(Column::from + 2));
    // In a corner the slopes add up, so all are scaled alike.
    const auto room = k::min(highest - centre, centre - lowest);
    to(n, offset_in(column, Column::to, x, y, z)) =
        centre + k::select(reach > room, [&] { return rise * (room / reach); }, rise);
  }
};

template <int Dimensions>
struct UpdateCell {
  void operator()(const auto& column, auto n, auto x, auto y, auto z, auto to, auto state,
                  auto flux, auto x_weight, auto y_weight, auto z_weight) const {
    const auto at = offset_in(column, Column::from, x, y, z);
    const auto outflow = [&](int axis, auto stride) {
      return flux(axis * to.extent(0) + n, at + stride) - flux(axis * to.extent(0) + n, at);
    };
    auto loss = x_weight * outflow(0, 1) + y_weight * outflow(1, column(Column::from + 1));
    if constexpr (Dimensions == 3) loss += z_weight * outflow(2, column(Column::from + 2));
    to(n, offset_in(column, Column::to, x, y, z)) = state(n, at) - loss;
  }
};

// `start` is where the first block's cells and margin would begin, from the first valid cell.
struct MaximaColumn {
  static constexpr int start = Column::own, valid = start + 3, block = valid + 3, span = block + 3;
};

struct MaximumOfBlock {
  void operator()(const auto& column, auto n, auto x, auto y, auto z, auto to, auto from) const {
    const auto over = [&](int d, auto index, const auto& body) {
      const auto start = column(MaximaColumn::start + d) + index * column(MaximaColumn::block + d);
      k::loop(k::max(start, 0),
              k::min(start + column(MaximaColumn::span + d), column(MaximaColumn::valid + d)),
              body);
    };
    auto largest = k::var(x, 0.0);
    auto sum = k::var(x, 0.0);  // a maximum would drop a NaN
    over(2, z, [&](auto l) {
      over(1, y, [&](auto j) {
        over(0, x, [&](auto i) {
          const auto value = from(n, offset_in(column, Column::from, i, j, l));
          largest = k::max(largest, value);
          sum += value;
        });
      });
    });
    to(n, offset_in(column, Column::to, x, y, z)) =
        k::select(k::isnan(sum), std::numeric_limits<double>::infinity(), largest);
  }
};

template <class Code, class... Args>
void launch_cells(const Site& site, std::string_view name, const detail::Table& table, Cost total,
                  const Args&... args) {
  detail::launch<Code>(site, name, Extent{cells_of(table)}, total, table, args...);
}

}  // namespace

Window Window::dense(Index offset, const Cells& box) {
  const Point size = box.extent();
  return with_corner(offset, box.lo, size[0], size[0] * size[1]);
}

MoveList::MoveList(const Site& site, const std::vector<Move>& moves) {
  if (!site.needs_tables()) return;
  TableWriter writer;
  for (const Move& move : moves) {
    const Point& span = move.span;
    writer.add(move.size, move.to, move.from, {span[0], span[1], span[2], move.axis, move.sign});
    source_cells_ += move.source_cells();
  }
  table_ = std::move(writer).table(site);
}

void MoveList::run(const Site& site, const Field& to, const Field& from,
                   std::array<double, 3> weights, bool adds) const {
  launch_cells<MoveCode>(site, "move cells", table_,
                         cost_of(source_cells_ + cells_of(table_), to, 1, 1), out(to), in(from),
                         weights[0], weights[1], weights[2], adds);
}

InterpolationList::InterpolationList(const Site& site, const std::vector<Interpolation>& parts,
                                     const Point& ratio)
    : ratio_(ratio) {
  if (!site.needs_tables()) return;
  TableWriter writer;
  for (const Interpolation& part : parts) {
    const Point under = coarsened({part.fine, part.fine}, ratio).lo;
    const Point phase = part.fine - under * ratio;
    writer.add(part.size, part.to, {part.coarse, under},
               {phase[0], phase[1], phase[2], part.step[0], part.step[1], part.step[2]});
  }
  table_ = std::move(writer).table(site);
}

void InterpolationList::run(const Site& site, const Field& to, const Field& coarse) const {
  const auto run_in = [&]<class Body>(Body) {
    launch_cells<EachCell<Body>>(site, "interpolate", table_, cost_of(cells_of(table_), to, 50, 2),
                                 out(to), in(coarse), ratio_[0] == 2 ? 1 : 2,
                                 1 / static_cast<double>(ratio_[0]));
  };
  ratio_[2] == 1 ? run_in(InterpolateCell<2>{}) : run_in(InterpolateCell<3>{});
}

UpdateList::UpdateList(const Site& site, const std::vector<Update>& updates) {
  TableWriter writer;
  for (const Update& update : updates) writer.add(update.size, update.to, update.from, {});
  table_ = std::move(writer).table(site);
}

void UpdateList::run(const Site& site, const Field& to, const Field& state, const Field& flux,
                     std::array<double, 3> weights) const {
  const auto run_in = [&]<class Body>(Body) {
    launch_cells<EachCell<Body>>(site, "update", table_, cost_of(cells_of(table_), to, 9, 5),
                                 out(to), in(state), in(flux), weights[0], weights[1], weights[2]);
  };
  weights[2] == 0 ? run_in(UpdateCell<2>{}) : run_in(UpdateCell<3>{});
}

MaximaList::MaximaList(const Site& site, const std::vector<Maxima>& parts, const Point& block,
                       const Point& margin)
    : span_(block + margin + margin) {
  if (!site.needs_tables()) return;
  TableWriter writer;
  for (const Maxima& part : parts) {
    const Point start = part.blocks.lo * block - margin - part.valid.lo;
    const Point valid = part.valid.extent();
    writer.add(part.blocks.extent(),
               {Window::dense(part.first_result, part.blocks), part.blocks.lo},
               {part.from, part.valid.lo},
               {start[0], start[1], start[2], valid[0], valid[1], valid[2], block[0], block[1],
                block[2], span_[0], span_[1], span_[2]});
  }
  table_ = std::move(writer).table(site);
}

void MaximaList::run(const Site& site, const Field& to, const Field& from) const {
  launch_cells<EachCell<MaximumOfBlock>>(site, "maxima", table_,
                                         cost_of(cells_of(table_) * span_.size(), to, 2, 1),
                                         out(to), in(from));
}

}  // namespace hetra::amr
