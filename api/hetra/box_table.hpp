// Many boxes of any shapes as the range of one launch.
#pragma once

#include <hetra/k.hpp>
#include <hetra/runtime.hpp>

#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace hetra {

// The member `box` of a table's row. The last of its three dimensions has unit stride.
struct TableBox {
  // Throws UsageError unless the corners fit an int.
  static TableBox of(const Box<3>& box);

  int lo[3];
  int size[3];
  int before;  // the iterations of earlier rows, which the table fills in
};
HETRA_STRUCT(TableBox, lo, size, before);

namespace detail {

// Sets `box.before`, and returns the iterations up to its end. Throws UsageError past 2^31.
Index append_box(TableBox& box, Index before);

// An accelerator has a work item for each iteration, which searches for its row.
template <class Body>
struct OverTable {
  void operator()(auto item, auto items, auto table, auto... args) const {
    const auto place = k::cast<int>(item % items);
    auto first = k::var(item, 0);
    auto end = k::var(item, k::cast<int>(table.extent(0)));
    k::loop_while([&] { return end - first > 1; },
                  [&] {
                    const auto middle = (first + end) / 2;
                    k::when(
                        table[middle].box.before <= place, [&] { first = middle; },
                        [&] { end = middle; });
                  });
    const auto& row = table[first];
    const auto n = place - row.box.before;
    const auto lines = n / row.box.size[2];
    Body{}(row.box.lo[0] + lines / row.box.size[1], row.box.lo[1] + lines % row.box.size[1],
           row.box.lo[2] + n % row.box.size[2], item / items, row, args...);
  }
};

template <class Body, class Row, class... Args>
void loop_over_table(std::span<const Row> rows, Index layers, Args... args) {
  // Whoever makes the table cuts the boxes to suit the cores, which must not change a result.
  run_vectorised<true, RoundingProducts>([=] {
    for (const Row& stored : rows) {
      // The compiler knows that no store changes a copy.
      const Row row = stored;
      const auto& [lo, size, before] = row.box;
      const Box<3> box{{lo[0], lo[1], lo[2]}, {lo[0] + size[0], lo[1] + size[1], lo[2] + size[2]}};
      for (Index layer = 0; layer < layers; ++layer)
        loop_over<Body, true>(box, layer, row, args...);
    }
  });
}

}  // namespace detail

// `Row` is a HETRA_STRUCT with a TableBox called `box`, and whatever else a kernel has to know of
// that box. Unlike per_box(), a table is described once, and its boxes share their buffers, so a
// launch over thousands costs no more than any other. Copies share the rows.
template <class Row>
class BoxTable {
 public:
  BoxTable() = default;
  explicit BoxTable(std::vector<Row> rows) {
    for (Row& row : rows) items_ = detail::append_box(row.box, items_);
    if (items_ > 0) shared_ = std::make_shared<Shared>(std::move(rows));
  }

  Index items() const { return items_; }
  std::span<const Row> rows() const { return shared_ ? shared_->rows : std::span<const Row>(); }

 private:
  friend class Sequence;

  struct Shared {
    explicit Shared(std::vector<Row> given) : rows(std::move(given)) {}

    const std::vector<Row> rows;
    std::once_flag is_adopted;
    Buffer<const Row> buffer;  // made for the first accelerator that runs it
  };

  const Buffer<const Row>& buffer(Runtime& runtime) const {
    std::call_once(shared_->is_adopted,
                   [&] { shared_->buffer = runtime.adopt(std::vector(shared_->rows)); });
    return shared_->buffer;
  }

  std::shared_ptr<Shared> shared_;
  Index items_ = 0;
};

}  // namespace hetra
