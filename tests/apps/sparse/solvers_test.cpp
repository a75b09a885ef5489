// Conjugate gradients and breadth-first search on the devices that HETRA_DEVICES names.
#include <hetra/runtime.hpp>
#include <hetra/sparse/conjugate_gradient.hpp>
#include <hetra/sparse/graph.hpp>
#include <hetra/sparse/load.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include "apps/sparse/devices.hpp"
#include "apps/sparse/systems.hpp"
#include "devices/cuda_double/control.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using sparse::ConjugateGradient;
using sparse::Convergence;

template <class T>
struct Solved : Convergence {
  std::vector<T> x;
};

template <class T>
Solved<T> solved(const sparse::Csr<T>& a, const std::vector<T>& b, sparse::Stopping stopping = {}) {
  std::vector<T> x(b.size(), std::numeric_limits<double>::quiet_NaN());
  Runtime runtime(config_for(static_split(0.4)));
  const ConjugateGradient<T> solver(
      sparse::SparseMatrix<T>(runtime, a, sparse::Formats::as_for_gpus));
  const Convergence result = solver.solve(runtime.wrap(b), runtime.wrap(x), stopping);
  runtime.wait();
  return {result, x};
}

std::vector<double> wavy(int size, double scale = 1) {
  std::vector<double> b(size);
  for (int i = 0; i < size; ++i) b[i] = scale * std::sin(i + 1.0);
  return b;
}

TEST_CASE("CG reports the true residual, at any scale of b") {
  const auto a = generated("stencil5:24");
  const std::vector<double> b = wavy(a.rows, GENERATE(1.0, 1e-200, 1e200));
  const auto result = solved(a, b, {.tolerance = 1e-10});
  CHECK(result.converged);
  CHECK(result.iterations < a.rows / 2);
  CHECK(result.residual <= 1e-10);
  CHECK(std::abs(result.residual - residual_of(a, b, result.x)) < 1e-13);
}

TEST_CASE("CG solves a Hermitian system") {
  using Complex = std::complex<double>;
  const auto a = from_rows<Complex>({{4, {1, 1}, 0}, {{1, -1}, 5, {0, 2}}, {0, {0, -2}, 6}});
  const std::vector<Complex> b{{1, 2}, -3, {0, 1}};
  const auto result = solved(a, b);
  CHECK(result.iterations == 3);
  CHECK(residual_of(a, b, result.x) < 1e-14);
}

TEST_CASE("CG ends at once for b = 0, and cleanly at an exact solution") {
  const auto a = from_rows<double>({{2, 0}, {0, 8}});
  const auto nothing = solved(a, {0, 0});
  CHECK((nothing.converged && nothing.iterations == 0 && nothing.residual == 0));
  CHECK(nothing.x == std::vector<double>{0, 0});
  const auto exact = solved(a, {1, 2}, {.tolerance = 0});
  CHECK((exact.converged && exact.iterations == 1 && exact.residual == 0));
  CHECK(exact.x == std::vector{0.5, 0.25});
}

TEST_CASE("CG says why it has failed") {
  const auto grid = generated("stencil5:12");
  const std::vector<double> b = wavy(grid.rows);
  const auto cut_short = solved(grid, b, {.max_iterations = 2});
  CHECK((!cut_short.converged && cut_short.iterations == 2));
  CHECK_THAT(cut_short.cause, contains("2 iterations"));
  CHECK(std::abs(cut_short.residual - residual_of(grid, b, cut_short.x)) < 1e-13);
  CHECK_THAT(solved(grid, b, {.tolerance = 1e-30}).cause, contains("rounding"));
  CHECK_THAT(solved(from_rows<double>({{1, 2}, {2, 1}}), {1, -1}).cause,
             contains("not positive definite"));
  CHECK_THAT(solved(from_rows<double>({{1, 2}, {2, 0}}), {1, 1}).cause, contains("(2, 2) is 0"));
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_THAT(solved(from_rows<double>({{1, nan}, {nan, 1}}), {1, 1}).cause, contains("NaN"));
  CHECK_THAT(solved(from_rows<double>({{1}}), {nan}).cause, contains("NaN"));
}

TEST_CASE("CG accepts asymmetry only at the level of rounding") {
  CHECK(solved(from_rows<double>({{2, 1 + 1e-13, 1e-17}, {1, 2, 0}, {0, 0, 1}}), {1, 2, 3})
            .converged);
  CHECK_THROWS_WITH(solved(from_rows<double>({{2, 0}, {1, 2}}), {1, 2}),
                    contains("(2, 1) is 1, but (1, 2) is 0"));
  CHECK_THROWS_WITH(solved(from_rows<double>({{2, 0}}), {1}), contains("not square"));
}

TEST_CASE("CG goes on from a guess, and its iterations move only halos and sums") {
  const auto a = generated("stencil5:300");
  const std::vector<double> b = wavy(a.rows);
  Runtime runtime(config_for(static_split(0.4)));
  const ConjugateGradient<double> solver(sparse::SparseMatrix<double>(runtime, a));
  const auto b_buffer = runtime.wrap(b);
  const auto x = runtime.buffer<double>(a.rows);
  const auto bytes_for = [&](Index iterations) {
    const auto moved = [&] {
      double bytes = 0;
      for (const DeviceUsage& usage : runtime.usage())
        bytes += static_cast<double>(usage.bytes_received + usage.bytes_sent);
      return bytes;
    };
    const double before = moved();
    solver.solve(b_buffer, x, {0, iterations});
    return moved() - before;
  };
  bytes_for(2);
  CHECK((bytes_for(12) - bytes_for(2)) / 10 < sizeof(double) * a.rows / 10.0);

  const Convergence rough = solver.solve(b_buffer, x, {.tolerance = 0.01});
  const Convergence again = solver.improve(b_buffer, x, {.tolerance = 0.01});
  CHECK((again.converged && again.iterations == 0));
  CHECK(std::abs(again.residual - rough.residual) < 1e-12);
}

std::vector<int> plain_distances(const sparse::Csr<double>& graph, int source) {
  std::vector<int> distances(graph.rows, -1);
  distances[source] = 0;
  std::vector<int> queue{source};
  for (std::size_t at = 0; at < queue.size(); ++at) {
    for (auto edge = graph.starts[queue[at]]; edge < graph.starts[queue[at] + 1]; ++edge) {
      if (distances[graph.columns[edge]] >= 0) continue;
      distances[graph.columns[edge]] = distances[queue[at]] + 1;
      queue.push_back(graph.columns[edge]);
    }
  }
  return distances;
}

// The hub has more edges than the CPU leaves to one worker.
sparse::Csr<double> star(int vertices) {
  sparse::Csr<double> graph{vertices, vertices};
  for (int vertex = 1; vertex < vertices; ++vertex) graph.columns.push_back(vertex);
  graph.values.resize(graph.columns.size());
  graph.starts.resize(vertices + 1, graph.entries());
  return graph;
}

TEST_CASE("an iteration of CG on one GPU allocates nothing, and makes one copy") {
  const CudaDouble* const machine = CudaDouble::find();
  const std::string devices = Config::from_environment().devices;
  if (machine == nullptr || devices != "cuda") return;
  const auto a = generated("stencil5:30");
  const std::vector<double> b = wavy(a.rows);
  Runtime runtime({.devices = "cuda:0", .cold = true});
  const ConjugateGradient<double> solver(sparse::SparseMatrix<double>(runtime, a));
  const auto b_buffer = runtime.wrap(b);
  const auto x = runtime.buffer<double>(a.rows);
  const auto calls_for = [&](Index iterations, const char* name) {
    const int before = machine->calls(name);
    solver.solve(b_buffer, x, {0, iterations});
    return machine->calls(name) - before;
  };
  // The start of a solve varies by a few calls, with what has been compiled, which blocks are
  // unused and which copies go as one.
  constexpr int slack = 4;
  const auto added_by_fifty = [&](const char* name) {
    const auto fewest = [&](Index iterations) {
      return std::min(calls_for(iterations, name), calls_for(iterations, name));
    };
    const int for_ten = fewest(10);
    return fewest(60) - for_ten;
  };
  // The host combines the sums until the kernel that does it on the GPU has been compiled.
  for (int round = 0; round < 500 && calls_for(20, "cuMemcpyDtoHAsync") > 35; ++round) {
  }
  CHECK(std::abs(added_by_fifty("cuMemcpyDtoHAsync") - 50) <= slack);
  CHECK(added_by_fifty("cuMemcpyHtoDAsync") <= slack);
  CHECK(added_by_fifty("cuMemAllocFromPoolAsync") < 10);
}

TEST_CASE("a breadth-first search finds every distance, in each nested form") {
  Config config = config_for(static_split(0.4));
  config.nested = GENERATE("in-place", "sub-group", "work-group:8", "worklist:8", "block-launch:8");
  CAPTURE(config.nested);
  for (const auto& csr : {generated("rmat:10"), generated("stencil5:9"), star(70'000)}) {
    Runtime runtime(config);
    const sparse::Graph graph(runtime, csr);
    const sparse::Traversal found = graph.breadth_first(0);
    const std::vector<int> expected = plain_distances(csr, 0);
    CHECK(std::ranges::equal(runtime.host_view(in(found.distances)), expected));
    CHECK(found.reached == csr.rows - std::ranges::count(expected, -1));
    CHECK(found.depth == std::ranges::max(expected));
    CHECK_THROWS_WITH(graph.breadth_first(csr.rows), contains("no vertex"));
  }
}

}  // namespace
}  // namespace hetra::test
