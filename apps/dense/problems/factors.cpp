#include "dense/problems/factors.hpp"

#include <hetra/sparse/matrix_market.hpp>

#include <algorithm>

namespace hetra::dense_runs {

template <class T>
Factors<T>::Factors(Runtime& runtime, dense::Routine given, Block whole)
    : routine(given),
      rows(whole.extent(1)),
      cols(whole.extent(0)),
      runtime_(runtime),
      local_(whole) {}

template <class T>
Factors<T>::Factors(Runtime& runtime, dense::Routine given, Buffer<const T, 2> whole)
    : routine(given),
      rows(whole.extent(1)),
      cols(whole.extent(0)),
      runtime_(runtime),
      distributed_(std::move(whole)) {}

// The owners copy it out first. Gathering rows in place would touch pages all over the matrix.
template <class T>
auto Factors<T>::block(const Box<2>& box, std::vector<T>& storage) const -> Block {
  const Extent<2> extent = box.extent();
  if (runtime_.ranks() == 1)
    return {local_.data() + box.lo[0] * rows + box.lo[1], extent, {rows, 1}};
  const Buffer<const T, 2> wanted = distributed_.slice(box);
  const auto copy = [](Block from, View<T, 2> to) { std::ranges::copy(from, to.begin()); };
  const auto copies = runtime_.buffer<T>(extent);
  for (const Portion<2>& portion : runtime_.ownership(wanted)) {
    runtime_.submit("copy for checking", copy, in(wanted.slice(portion.box)),
                    overwrite(copies.slice(portion.box)));
  }
  const auto view = runtime_.gather(copies, 0);
  storage.assign(view.data(), view.data() + view.size());
  return {storage.data(), view.size() > 0 ? extent : Extent<2>{}, {extent[1], 1}};
}

template <class T>
std::vector<Box<1>> Factors<T>::strips() const {
  const Index width = std::max<Index>(16, cols / 32 / runtime_.ranks());
  std::vector<Box<1>> all;
  for (Index j = 0; j < cols; j += width) all.push_back({j, std::min(cols, j + width)});
  return all;
}

template <class T>
void Factors<T>::for_each_column(const std::function<void(Index, Column)>& visit,
                                 Order order) const {
  std::vector<Box<1>> all = strips();
  if (order == Order::backward) std::ranges::reverse(all);
  std::vector<T> storage;
  for (const Box<1>& strip : all) {
    const Block part = block({{strip.lo[0], 0}, {strip.hi[0], rows}}, storage);
    for (Index n = 0; n < part.extent(0); ++n) {
      const Index j = order == Order::forward ? n : part.extent(0) - 1 - n;
      visit(strip.lo[0] + j, Column(part.data() + j * rows, rows));
    }
  }
}

template <class T>
void Factors<T>::write(const std::filesystem::path& path) const {
  if (runtime_.ranks() > 1) return sparse::write_matrix_market(runtime_, path, distributed_);
  sparse::write_matrix_market(path, std::span(local_.data(), local_.size()), rows, cols);
}

template class Factors<float>;
template class Factors<double>;

}  // namespace hetra::dense_runs
