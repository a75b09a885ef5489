#include "graph.hpp"

#include "cpu/cpu_kernels.hpp"

namespace hetra::dense {
namespace {

using dense::tile_of;

template <class T, int Rank>
Tile<T> tile_of(const OpenClView<T, Rank>& view) {
  const Index rows = view.extent[Rank - 1];
  if constexpr (Rank == 1) return {nullptr, view.memory, view.offset, rows, 1, rows};
  return {nullptr, view.memory, view.offset, rows, view.extent[0], std::max(rows, view.strides[0])};
}

auto tiles_of(const auto& views) {
  std::vector<decltype(tile_of(*views.begin()))> tiles;
  tiles.reserve(views.size());
  for (const auto& view : views) tiles.push_back(tile_of(view));
  return tiles;
}

}  // namespace

template <class T>
Graph<T>::Graph(std::shared_ptr<detail::Backends> backends) : backends_(std::move(backends)) {
  for (const Reach reach : {Reach::host, Reach::lapack, Reach::blas}) {
    std::string& list = devices_[static_cast<std::size_t>(reach)] = "cpu";
    for (const DeviceInfo& device : backends_->devices(reach, is_single<T>)) {
      if (device.kind != DeviceKind::cpu) list += ',' + device.id();
    }
  }
}

template <class T>
void Graph<T>::submit_task(const Heading& heading, Task task) const {
  double elements = 0;
  for (const auto& [buffer, mode] : task.matrices) {
    elements += static_cast<double>(buffer.size() * (mode == Mode::inout ? 2 : 1));
  }
  if (heading.after) task.numbers.push_back({*heading.after, Mode::in});

  const auto bind = [body = std::move(task.body)](const auto& matrices, const auto& vectors,
                                                  const auto& numbers, const auto& work) {
    return std::function<void(Kernels<T>&)>(
        [&body,
         tiles = Tiles{tiles_of(matrices), tiles_of(vectors), tiles_of(numbers), tile_of(work)}](
            Kernels<T>& kernels) { body(Algebra<T>(kernels), tiles); });
  };
  backends_->runtime().submit(
      heading.name,
      Variants{cpu([bind](const auto&... views) { run_on_cpu(bind(views...)); }),
               cuda([bind, backends = backends_](CudaStream stream, const auto&... views) {
                 backends->cuda().run(stream, bind(views...));
               }),
               opencl([bind, backends = backends_](OpenClQueue queue, const auto&... views) {
                 backends->opencl().run(queue, bind(views...));
               })},
      task.matrices, task.vectors, task.numbers, scratch<T>(Extent{task.work.cols, task.work.rows}),
      cost(Cost{heading.flops * (is_complex<T> ? 4 : 1),
                heading.elements.value_or(elements) * sizeof(T)}),
      priority(static_cast<int>(heading.priority)),
      on(devices_[static_cast<std::size_t>(heading.reach)]));
}

template <class T>
void Graph<T>::send_home(const Part<T>& part) const {
  // Ranks may differ in their devices, and sending a part to another brings it home as well.
  if (devices_.back() == devices_.front() || runtime().ranks() > 1) return;
  submit(
      {.name = "send home", .reach = Reach::host, .elements = 0},
      [](const Algebra<T>& /*algebra*/, const Tile<T>& /*tile*/) {}, read(part));
}

template <class T>
void Graph<T>::drop_copies(const Part<T>& part) const {
  if (runtime().ranks() > 1) runtime().drop_copies(part.stored.columns);
}

template <class T>
bool Graph<T>::has_owners(const Part<T>& part) const {
  return runtime().ranks() > 1 && !runtime().ownership(part.stored.columns).empty();
}

template <class T>
Part<T> Graph<T>::matrix(Index rows, Index cols) const {
  return {{backends_->runtime().template buffer<T>(Extent{cols, rows})}};
}

template <class T>
Buffer<Pivot> Graph<T>::numbers(Index count) const {
  return backends_->runtime().template buffer<Pivot>(count);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) template class Graph<T>;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
