// What a task and a time loop cost from C, beside the same from C++.
#include <hetra/hetra.h>

#include "race.hpp"
#include "task_graphs.hpp"
#include "verdicts.hpp"

// Both use one runtime, so that they have the same workers.
#include <hetra/c_binding.hpp>

namespace hetra::bench {
namespace {

void require(hetra_status status) {
  if (status != HETRA_OK) throw Error(hetra_error_message());
}

int update_cell(const hetra_call* call) {
  std::uint64_t inputs = 0;
  for (int i = 1; i < call->count; ++i)
    inputs += static_cast<const Cell*>(call->arguments[i].data)->value;
  update(*static_cast<Cell*>(call->arguments[0].data), inputs, 0);
  return 0;
}

void compare_graph(hetra_runtime* runtime, const char* name, const Graph& graph,
                   Verdicts& verdicts) {
  std::vector<Cell> cells(graph.cells);
  std::vector<hetra_buffer*> buffers(cells.size());
  const Index one = 1;
  for (std::size_t i = 0; i < cells.size(); ++i)
    require(
        hetra_wrap(runtime, &cells[i], HETRA_BYTES(sizeof(Cell)), 1, &one, nullptr, &buffers[i]));
  const auto from_c = [&] {
    const hetra_code code{"node", update_cell};
    for (const Node& node : graph.nodes) {
      std::array<hetra_argument, 4> arguments;
      arguments[0] = hetra_use(buffers[node.target], HETRA_INOUT);
      for (int i = 0; i < node.input_count; ++i)
        arguments[1 + i] = hetra_use(buffers[node.inputs[i]], HETRA_IN);
      require(
          hetra_submit(runtime, &code, 1 + node.input_count, arguments.data(), nullptr, nullptr));
    }
    require(hetra_wait(runtime));
  };
  from_c();
  if (cells != sequentially(graph, 0)) throw Error("wrong result");
  HetraRun from_cpp(hetra::c::runtime_of(runtime), graph, 0, false);
  from_cpp.run_and_check();
  const auto times = race({from_c, std::ref(from_cpp)}, 21, 1);
  fmt::print("{:12} C {:4.0f}, C++ {:4.0f} ns a task: {}\n", name,
             nanoseconds_each(times[0], graph), nanoseconds_each(times[1], graph),
             verdicts.at_most(times[0] / times[1], 1.2));
  for (hetra_buffer* buffer : buffers) hetra_free_buffer(buffer);
}

int relax_rows(const hetra_call* call) {
  const Index down = call->arguments[0].stride[0];
  for (Index i = call->chunk.lo[0]; i < call->chunk.hi[0]; ++i) {
    const double* const u = static_cast<const double*>(call->arguments[0].data) + i * down;
    double* const v =
        static_cast<double*>(call->arguments[1].data) + i * call->arguments[1].stride[0];
    for (Index j = call->chunk.lo[1]; j < call->chunk.hi[1]; ++j)
      v[j] = (u[j - down] + u[j + down] + u[j - 1] + u[j + 1]) / 4;
  }
  return 0;
}

void compare_loop(hetra_runtime* runtime) {
  constexpr Index n = 4096;
  constexpr int steps = 96;
  std::array grids{std::vector(n * n, 1.0), std::vector(n * n, 1.0)};
  std::array<hetra_buffer*, 2> u{};
  for (std::size_t k = 0; k < 2; ++k)
    require(hetra_wrap(runtime, grids[k].data(), HETRA_DOUBLE, 2, std::array{n, n}.data(), nullptr,
                       &u[k]));
  const auto launched = [&] {
    const hetra_code code{"relax", relax_rows};
    const hetra_box interior{2, {1, 1}, {n - 1, n - 1}};
    const hetra_footprint own{};
    const hetra_footprint near{{1, 1}, {1, 1}};
    for (std::size_t step = 0; step < steps; ++step) {
      const std::array arguments{hetra_use_near(u[step % 2], HETRA_IN, &near),
                                 hetra_use_near(u[1 - step % 2], HETRA_OUT, &own)};
      require(hetra_launch(runtime, &code, &interior, 2, arguments.data(), nullptr, nullptr));
    }
    require(hetra_wait(runtime));
  };
  const auto with_openmp = [&] {
    for (std::size_t step = 0; step < steps; ++step) {
      const std::array views{hetra_view{.data = grids[step % 2].data(), .stride{n}},
                             hetra_view{.data = grids[1 - step % 2].data(), .stride{n}}};
#pragma omp parallel for
      for (Index i = 1; i < n - 1; ++i) {
        const hetra_call row{views.data(), 2, {2, {i, 1}, {i + 1, n - 1}}};
        relax_rows(&row);
      }
    }
  };
  const auto times = race({launched, with_openmp}, 7, 1);
  fmt::print(
      "Jacobi on {0} x {0}: {1:.2f} ms a step, {2:.2f} times as fast as the same code under "
      "OpenMP\n",
      n, 1e3 * times[0] / steps, times[1] / times[0]);
  for (hetra_buffer* buffer : u) hetra_free_buffer(buffer);
}

void compare_languages(const std::vector<std::string>& /*words*/, Verdicts& verdicts) {
  hetra_runtime* runtime = nullptr;
  require(hetra_start(&runtime, nullptr, nullptr));
  constexpr Index tasks = 200'000;
  compare_graph(runtime, "independent", round_robin(4096, tasks), verdicts);
  compare_graph(runtime, "chain", round_robin(1, tasks), verdicts);
  compare_graph(runtime, "stencil", stencil(8, tasks), verdicts);
  compare_graph(runtime, "cholesky", cholesky(100), verdicts);
  compare_loop(runtime);
  require(hetra_stop(runtime));
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_languages);
}
