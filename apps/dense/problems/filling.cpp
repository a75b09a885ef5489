#include "dense/problems/filling.hpp"

namespace hetra::dense_runs {
namespace {

// Each rank fills what it owns of these columns, which start at `first`.
template <class T>
void fill_in_place(Runtime& runtime, const Source& source, Kept kept, const Buffer<T, 2>& columns,
                   Index first) {
  runtime.submit_group("fill", overwrite(columns), [&](Box<2> part) {
    if (runtime.config().dry_run) return;
    const Extent<2> corner{first + part.lo[0], part.lo[1]};
    runtime.submit(
        "fill", [=, &source](View<T, 2> block) { fill(source, kept, block, corner); },
        overwrite(columns.slice(part)));
  });
}

// A rank has a file's rows, and needs tiles. They go a few columns at a time, to save memory.
template <class T>
void fill_from_rows(Runtime& runtime, const Source& source, Kept kept, const Buffer<T, 2>& whole) {
  const auto copy = [](View<const T, 2> from, View<T, 2> to) {
    std::ranges::copy(from, to.begin());
  };
  for (const auto& [strip, turn] : blocks(Extent{source.cols()}, 32)) {
    if (strip.empty()) continue;
    const auto by_rows = runtime.buffer<T>(Extent{strip.size(), source.rows()});
    Ownership<2> owners;
    for (const auto& [rows, rank] : blocks(Extent{source.rows()}, runtime.ranks()))
      owners.push_back({{{0, rows.lo[0]}, {strip.size(), rows.hi[0]}}, rank});
    runtime.distribute(by_rows, owners);
    fill_in_place(runtime, source, kept, by_rows, strip.lo[0]);
    const auto target = whole.slice(strip.lo[0], strip.hi[0]);
    runtime.submit_group(
        "deal", overwrite(target),
        [&](Box<2> part) {
          runtime.submit("deal", copy, in(by_rows.slice(part)), overwrite(target.slice(part)));
        },
        in(by_rows, [](Box<2> part) { return part; }));
    runtime.wait();
  }
}

}  // namespace

template <class T>
void fill(const Source& source, Kept kept, const View<T, 2>& block, const Extent<2>& corner) {
  source.fill(block, corner);
  for (Index j = 0; kept == Kept::lower_triangle && j < block.extent(0); ++j) {
    for (Index i = 0; i < std::min(block.extent(1), corner[0] + j - corner[1]); ++i)
      block(j, i) = 0;
  }
}

template <class T>
Buffer<T, 2> distributed_copy(Runtime& runtime, const Source& source, Kept kept,
                              const Ownership<2>& ownership) {
  const auto whole = runtime.buffer<T>(Extent{source.cols(), source.rows()});
  runtime.distribute(whole, ownership);
  source.is_generated() || runtime.config().dry_run ? fill_in_place(runtime, source, kept, whole, 0)
                                                    : fill_from_rows(runtime, source, kept, whole);
  runtime.wait();
  return whole;
}

template void fill(const Source&, Kept, const View<float, 2>&, const Extent<2>&);
template void fill(const Source&, Kept, const View<double, 2>&, const Extent<2>&);
template Buffer<float, 2> distributed_copy(Runtime&, const Source&, Kept, const Ownership<2>&);
template Buffer<double, 2> distributed_copy(Runtime&, const Source&, Kept, const Ownership<2>&);

}  // namespace hetra::dense_runs
