// A = L L^T on square tiles, as a graph of tasks for comparing schedulers. Its loops are plain.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

// Beyond this there are millions of tasks, and the list of them is itself a burden.
constexpr Index most_tiles_across = 256;

// For j <= i. The diagonal dominates, so the matrix is positive definite.
auto lower_element(const auto& i, const auto& j, const auto& n) {
  return uniform(i * n + j) + k::select(i == j, k::cast<double>(n + 1), 0.0);
}

constexpr Kernel fill_tile{"fill tile", [](auto i, auto j, auto top, auto left, auto n, auto tile) {
                             tile(i, j) = lower_element(top + i, left + j, n);
                           }};

double dot_of_rows(const auto& a, Index i, const auto& b, Index j, Index length) {
  double sum = 0;
  for (Index l = 0; l < length; ++l) sum += a(i, l) * b(j, l);
  return sum;
}

constexpr auto potrf = [](auto a) {
  for (Index i = 0; i < a.extent(0); ++i) {
    for (Index j = 0; j < i; ++j) a(i, j) = (a(i, j) - dot_of_rows(a, i, a, j, j)) / a(j, j);
    a(i, i) = std::sqrt(a(i, i) - dot_of_rows(a, i, a, i, i));
  }
};

constexpr auto trsm = [](auto l, auto b) {
  for (Index i = 0; i < b.extent(0); ++i) {
    for (Index j = 0; j < b.extent(1); ++j) {
      b(i, j) = (b(i, j) - dot_of_rows(b, i, l, j, j)) / l(j, j);
    }
  }
};

constexpr auto syrk = [](auto a, auto c) {
  for (Index i = 0; i < c.extent(0); ++i) {
    for (Index j = 0; j <= i; ++j) c(i, j) -= dot_of_rows(a, i, a, j, a.extent(1));
  }
};

constexpr auto gemm = [](auto a, auto b, auto c) {
  for (Index i = 0; i < c.extent(0); ++i) {
    for (Index j = 0; j < c.extent(1); ++j) c(i, j) -= dot_of_rows(a, i, b, j, a.extent(1));
  }
};

// The place of (i, j) in a lower triangle that is stored row by row.
std::size_t packed(Index i, Index j) { return static_cast<std::size_t>(i * (i + 1) / 2 + j); }

// What a step does to tile (row, column), which it computes from (row, step) and (column, step).
struct TileTask {
  int step;
  int row;
  int column;
  int priority = 0;

  // In thirds of a block's cube.
  int flops() const {
    if (row == step) return 1;
    return column == step || column == row ? 3 : 6;
  }
};

// In the order of submission. A task's priority is the longest path from it to the end.
std::vector<TileTask> tile_tasks(int across) {
  std::vector<TileTask> tasks;
  for (int step = 0; step < across; ++step) {
    for (int column = step; column < across; ++column) {
      for (int row = column; row < across; ++row) tasks.push_back({step, row, column});
    }
  }
  std::vector<int> longest(packed(across, 0));  // from any later task that touches the tile
  for (TileTask& task : std::views::reverse(tasks)) {
    task.priority = task.flops() + longest[packed(task.row, task.column)];
    for (const std::size_t tile : {packed(task.row, task.column), packed(task.row, task.step),
                                   packed(task.column, task.step)}) {
      longest[tile] = std::max(longest[tile], task.priority);
    }
  }
  return tasks;
}

class Cholesky final : public Problem {
 public:
  static Room room(double n) { return {n * n / 2, n * n}; }

  explicit Cholesky(const Setup& setup)
      : storage_(setup), n_(setup.size), block_(setup.block), across_((n_ + block_ - 1) / block_) {
    if (across_ > most_tiles_across) {
      throw UsageError(fmt::format("cholesky: the size {} needs a block of at least {}", n_,
                                   (n_ + most_tiles_across - 1) / most_tiles_across));
    }
    const std::vector<DeviceInfo> devices = setup.runtime.devices();
    simulated_ = devices.front().simulated;
    if (!simulated_ && std::ranges::count(devices, DeviceKind::cpu, &DeviceInfo::kind) == 0) {
      throw UsageError("cholesky runs only on the CPU and on simulated devices");
    }
    tasks_ = tile_tasks(static_cast<int>(across_));
    for (Index i = 0; i < across_; ++i) {
      for (Index j = 0; j <= i; ++j) tiles_.push_back(storage_.buffer(Extent{side(i), side(j)}));
    }
    fill();
  }

  void restore() override {
    if (std::exchange(factorised_, false)) fill();
  }

  void launch() override {
    restore();
    factorised_ = true;
    for (const TileTask& task : tasks_) {
      const auto target = inout(tile(task.row, task.column));
      const auto panel = [&](int row) { return in(tile(row, task.step)); };
      if (task.row == task.step) {
        submit("potrf", potrf, task, target);
      } else if (task.column == task.step) {
        submit("trsm", trsm, task, panel(task.step), target);
      } else if (task.column == task.row) {
        submit("syrk", syrk, task, panel(task.row), target);
      } else {
        submit("gemm", gemm, task, panel(task.row), panel(task.column), target);
      }
    }
  }
  Cost launch_cost() const override {
    Cost total;
    for (const TileTask& task : tasks_) {
      const Cost each = cost_of(task);
      total = {total.flops + each.flops, total.bytes + each.bytes};
    }
    return total;
  }

  // The lower triangle of L, row by row.
  std::vector<double> result() const override {
    std::vector<double> lower(packed(n_, 0));
    for (Index row = 0; row < across_; ++row) {
      for (Index column = 0; column <= row; ++column) {
        const auto view = storage_.runtime().host_view(in(tile(row, column)));
        for (Index i = 0; i < side(row); ++i) {
          std::copy_n(&view(i, 0), row == column ? i + 1 : side(column),
                      &lower[packed(row * block_ + i, column * block_)]);
        }
      }
    }
    return lower;
  }

  void check(std::span<const double> result) const override {
    Comparison comparison("cholesky", result, n_ * (n_ + 1) / 2);
    const auto n = static_cast<double>(n_);
    std::vector<double> l(result.size());
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        double rest = lower_element(i, j, n_);
        for (Index p = 0; p < j; ++p) rest -= l[packed(i, p)] * l[packed(j, p)];
        l[packed(i, j)] = i == j ? std::sqrt(rest) : rest / l[packed(j, j)];
        // The matrix is well conditioned, and no element of L is much above the root of n.
        comparison.expect(l[packed(i, j)], 8 * n * epsilon * std::sqrt(n));
      }
    }
  }

 private:
  Index side(Index tile) const { return std::min(block_, n_ - tile * block_); }
  const Buffer<double, 2>& tile(Index row, Index column) const {
    return tiles_[packed(row, column)];
  }

  void fill() {
    for (Index i = 0; i < across_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        storage_.runtime().parallel_for(tile(i, j).extent(), fill_tile, i * block_, j * block_, n_,
                                        overwrite(tile(i, j)), on(DeviceKind::cpu));
      }
    }
  }

  // The target is read and written, and the panel's tiles are read.
  Cost cost_of(const TileTask& task) const {
    const auto rows = static_cast<double>(side(task.row));
    const auto columns = static_cast<double>(side(task.column));
    const auto depth = static_cast<double>(side(task.step));
    const double panel = (task.row == task.step ? 0 : columns * depth) +
                         (task.row > task.column && task.column > task.step ? rows * depth : 0);
    return {task.flops() * rows * columns * depth / 3,
            (2 * rows * columns + panel) * sizeof(double)};
  }

  // A simulated GPU takes a task that has a CUDA variant, and runs its CPU variant. A real one is
  // offered none.
  void submit(const char* name, auto body, const TileTask& task, const auto&... accesses) {
    const auto with = [&](auto variants) {
      storage_.runtime().submit(name, variants, accesses..., cost(cost_of(task)),
                                priority(task.priority));
    };
    if (!simulated_) return with(Variants{cpu(body)});
    with(Variants{cpu(body), cuda([](CudaStream, const auto&...) {
                    throw DeviceError("cholesky has no code for a real GPU");
                  })});
  }

  Storage storage_;
  Index n_;
  Index block_;
  Index across_;
  bool simulated_ = false;
  bool factorised_ = false;
  std::vector<TileTask> tasks_;
  std::vector<Buffer<double, 2>> tiles_;
};

}  // namespace

constexpr Entry cholesky_entry = entry_for<Cholesky>({"cholesky", 1280, 128});

}  // namespace hetra::kernels
