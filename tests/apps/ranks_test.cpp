// The libraries on the ranks of a job, beside a runtime that each rank has to itself.
#include <hetra/sparse/conjugate_gradient.hpp>
#include <hetra/sparse/load.hpp>

#include <fmt/core.h>

#include "apps/amr/runs.hpp"
#include "apps/dense/arrays.hpp"
#include "over_ranks.hpp"

namespace hetra::test {
namespace {

Config on_own() {
  Config config = Config::from_environment();
  config.alone = true;
  return config;
}

sparse::Csr<double> rows_for(Runtime& runtime, const char* name) {
  return std::get<0>(sparse::load_matrix(runtime, name));
}

template <class T, int Rank>
std::vector<double> contents(Runtime& runtime, const Buffer<T, Rank>& buffer) {
  const auto view = runtime.host_view(in(buffer));
  return {view.begin(), view.end()};
}

void check_near(const std::vector<double>& actual, const std::vector<double>& expected) {
  REQUIRE(actual.size() == expected.size());
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    wrong += std::abs(actual[i] - expected[i]) <= 1e-8 * (1 + std::abs(expected[i])) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a power of an irregular matrix is that of one rank", "[devices]") {
  const auto cubed = [name = GENERATE("rmat:11", "stencil5:60", "random:3")](Runtime& runtime) {
    const sparse::Csr<double> csr = rows_for(runtime, name);
    const sparse::SparseMatrix<double> matrix(runtime, csr);
    std::vector<double> x(csr.rows, 1);
    const auto y = runtime.buffer<double>(csr.rows);
    matrix.multiply(runtime.wrap(x), y);
    matrix.multiply(y, runtime.wrap(x));
    matrix.multiply(2, y, 1, runtime.wrap(x));
    runtime.wait();
    return x;
  };
  Runtime job;
  Runtime own(on_own());
  check_near(cubed(job), cubed(own));
}

TEST_CASE("a rank may hold its own rows, more, or all, in any format", "[devices]") {
  const auto formats = GENERATE(sparse::Formats::csr, sparse::Formats::as_for_gpus);
  Runtime runtime;
  const sparse::Csr<double> whole = std::get<0>(sparse::load_matrix("stencil5:61"));
  std::vector<double> x(whole.cols);
  for (Index i = 0; i < whole.cols; ++i) x[i] = static_cast<double>(i % 11);
  std::vector<double> expected(whole.rows);
  for (Index row = 0; row < whole.rows; ++row) {
    for (Index at = whole.starts[row]; at < whole.starts[row + 1]; ++at)
      expected[row] += whole.values[at] * x[whole.columns[at]];
  }
  const Box<1> own = blocks(Extent{whole.rows}, runtime.ranks())[runtime.rank()].box;
  const auto holding = [&](Index margin) {
    const Index first = std::max<Index>(own.lo[0] - margin, 0);
    const Index end = std::min<Index>(own.hi[0] + margin, whole.rows);
    sparse::Csr<double> part{
        .rows = whole.rows, .cols = whole.cols, .first_row = static_cast<int>(first)};
    part.columns.assign(whole.columns.begin() + whole.starts[first],
                        whole.columns.begin() + whole.starts[end]);
    part.values.assign(whole.values.begin() + whole.starts[first],
                       whole.values.begin() + whole.starts[end]);
    for (Index row = first; row < end; ++row)
      part.starts.push_back(whole.starts[row + 1] - whole.starts[first]);
    return part;
  };
  CHECK((holding(0) == rows_for(runtime, "stencil5:61")));
  const sparse::Csr<double> share =
      std::get<0>(sparse::load_matrix("stencil5:61", {runtime.rank(), runtime.ranks()}));
  for (sparse::Csr<double> csr : {holding(0), holding(37), whole, share}) {
    const sparse::SparseMatrix<double> matrix(runtime, std::move(csr), formats);
    const auto y = runtime.buffer<double>(whole.rows);
    matrix.multiply(runtime.adopt(std::vector(x)), y);
    check_near(contents(runtime, y), expected);
  }
  CHECK_THROWS_WITH(sparse::SparseMatrix<double>(runtime, holding(-1)),
                    contains(runtime.ranks() == 1 ? "from row 1" : "but blocks() gives that rank"));
}

TEST_CASE("an iteration of CG sends only halos and scalars") {
  Runtime runtime;
  constexpr Index side = 24;
  const sparse::Csr<double> csr = rows_for(runtime, "stencil27:24");
  const sparse::ConjugateGradient<double> solver(sparse::SparseMatrix<double>(runtime, csr));
  const std::vector<double> ones(csr.rows, 1);
  const auto b = runtime.wrap(ones);
  const auto x = runtime.buffer<double>(csr.rows);
  runtime.distribute(x, blocks(x.extent(), runtime.ranks()));
  const auto sent_in = [&](Index iterations) {
    const MessageCount before = runtime.messages_sent();
    CHECK(solver.solve(b, x, {0, iterations}).iterations == iterations);
    const MessageCount after = runtime.messages_sent();
    return MessageCount{apps::sum_over_ranks(runtime, after.count - before.count),
                        apps::sum_over_ranks(runtime, after.bytes - before.bytes)};
  };
  const MessageCount five = sent_in(5);
  const MessageCount six = sent_in(6);
  // Each boundary is crossed both ways by a plane of p, and each of three sums goes there and back.
  const auto boundaries = static_cast<std::uint64_t>(runtime.ranks() - 1);
  CHECK(six.count - five.count == boundaries * (2 + 6));
  CHECK(six.bytes - five.bytes == boundaries * (2 * side * side + 6) * sizeof(double));
}

TEST_CASE("all ranks hear of an asymmetry between two ranks' rows") {
  Runtime runtime;
  sparse::Csr<double> csr = rows_for(runtime, "spd:9");
  if (runtime.rank() == 0) csr.values[8] = 5;
  const sparse::SparseMatrix<double> matrix(runtime, csr);
  CHECK_THROWS_WITH(sparse::ConjugateGradient<double>(matrix), contains("(1, 9) is 5, but (9, 1)"));
}

Ownership<2> ownership_of_kind(int kind, const dense::Solver& solver, int ranks,
                               dense::Routine routine, Index n) {
  const int across = ranks % 2 == 0 ? 2 : 1;
  return std::array{solver.ownership_for({routine, n, n}),
                    block_cyclic(Extent{n, n}, Extent{12, 12}, Extent{ranks / across, across}),
                    blocks(Extent{n, n}, ranks),
                    block_cyclic(Extent{n, n}, Extent{7, 25}, Extent{1, ranks})}[kind];
}

TEST_CASE("the dense routines give one rank's result under any ownership") {
  using enum dense::Routine;
  constexpr Index n = 90;
  const int kind = GENERATE(0, 1, 2, 3);
  const auto [routine, triangle] =
      GENERATE(table<dense::Routine, dense::Triangle>({{cholesky, dense::Triangle::lower},
                                                       {cholesky, dense::Triangle::upper},
                                                       {lu, {}},
                                                       {qr, {}},
                                                       {invert, {}}}));
  const bool deals_sides = GENERATE(false, true);
  CAPTURE(kind, routine, triangle, deals_sides);
  const auto result = [kind, deals_sides, which = routine, half = triangle](Runtime& runtime) {
    Doubles a = which == cholesky ? conditioned(n, n, 10, true) : uniform(n, n);
    Doubles b = uniform(n, deals_sides ? 40 : 2, 2);
    const dense::Solver solver(runtime, {kind == 0 || kind == 3 ? 16 : 0});
    const dense::Matrix<double> matrix = a.in(solver);
    runtime.distribute(matrix.columns, ownership_of_kind(kind, solver, runtime.ranks(), which, n));
    const dense::Matrix<double> sides = b.in(solver);
    if (deals_sides) {
      const int across = runtime.ranks() % 2 == 0 ? 2 : 1;
      runtime.distribute(sides.columns, block_cyclic(sides.columns.extent(), Extent{16, 16},
                                                     Extent{across, runtime.ranks() / across}));
    }
    if (which == cholesky) solver.cholesky(matrix, half).solve(sides);
    if (which == lu) solver.lu(matrix).solve(sides);
    if (which == qr) solver.qr(matrix).solve(sides);
    if (which == invert) solver.invert(matrix);
    std::vector<double> all = contents(runtime, matrix.columns);
    std::ranges::copy(contents(runtime, sides.columns), std::back_inserter(all));
    runtime.wait();
    return all;
  };
  Runtime job;
  Runtime own(on_own());
  check_near(result(job), result(own));
}

TEST_CASE("a pivot that is only rounding error is found, whichever ranks have its terms") {
  using enum dense::Routine;
  constexpr Index n = 70;
  const int kind = GENERATE(0, 1, 2, 3);
  const dense::Routine routine = GENERATE(cholesky, lu, qr);
  const Index column = GENERATE(41, 70);
  CAPTURE(kind, routine, column);
  Doubles a = routine == cholesky ? Doubles(n, n) : uniform(n, n);
  for (Index i = 0; i < n; ++i) {
    if (routine == cholesky) a(i, i) = 1;
    if (routine != cholesky) a(i, column - 1) = a(i, 1) / 3 - a(i, 24) / 7;
  }
  if (routine == cholesky) a(column - 1, 20) = a(20, column - 1) = 1 - 0x1p-52;

  Runtime runtime;
  const dense::Solver solver(runtime, {16});
  const dense::Matrix<double> matrix = a.in(solver);
  runtime.distribute(matrix.columns, ownership_of_kind(kind, solver, runtime.ranks(), routine, n));
  if (routine == cholesky)
    solver.cholesky(matrix, static_cast<dense::Triangle>(column % 2)).check_pivots();
  if (routine == lu) solver.lu(matrix).check_pivots();
  if (routine == qr) solver.qr(matrix).check_pivots();
  CHECK_THROWS_WITH(runtime.wait(),
                    contains(fmt::format("column {} is only rounding error", column)));
}

TEST_CASE("LU and QR of any shape give one rank's factors on a grid of ranks", "[grid]") {
  const auto [rows, cols] = GENERATE(table<Index, Index>({{75, 75}, {101, 37}, {43, 90}}));
  const bool is_lu = GENERATE(true, false);
  const Index dealt_rows = GENERATE(8, 16);
  CAPTURE(rows, cols, is_lu, dealt_rows);
  const auto factors = [&, m = rows, n = cols](Runtime& runtime) {
    Doubles a = uniform(m, n);
    const dense::Solver solver(runtime, {8, 4});
    const dense::Matrix<double> matrix = a.in(solver);
    const int across = runtime.ranks() == 4 ? 2 : 1;
    runtime.distribute(matrix.columns, block_cyclic(Extent{n, m}, Extent{8, dealt_rows},
                                                    Extent{across, runtime.ranks() / across}));
    is_lu ? (void)solver.lu(matrix) : (void)solver.qr(matrix);
    std::vector<double> all = contents(runtime, matrix.columns);
    runtime.wait();
    return all;
  };
  Runtime job;
  Runtime own(on_own());
  check_near(factors(job), factors(own));
}

TEST_CASE("inversion gives one rank's result on a grid of ranks, and refuses a singular matrix",
          "[grid]") {
  const Index n = GENERATE(75, 64, 9);
  const Index dealt_rows = GENERATE(8, 16);
  CAPTURE(n, dealt_rows);
  const auto inverse = [&](Runtime& runtime, Doubles a) {
    const dense::Solver solver(runtime, {8, 4});
    const int across = runtime.ranks() == 4 ? 2 : 1;
    const dense::Matrix<double> matrix{runtime.buffer<double>(Extent{n, n})};
    std::ranges::copy(a.values, runtime.host_view(overwrite(matrix.columns)).begin());
    runtime.distribute(matrix.columns, block_cyclic(Extent{n, n}, Extent{8, dealt_rows},
                                                    Extent{across, runtime.ranks() / across}));
    solver.invert(matrix);
    runtime.wait();
    return contents(runtime, matrix.columns);
  };
  Runtime job;
  Runtime own(on_own());
  check_near(inverse(job, uniform(n, n)), inverse(own, uniform(n, n)));
  Doubles singular = uniform(n, n);
  std::fill_n(singular.values.end() - n, n, 0);
  CHECK_THROWS_WITH(inverse(job, singular), contains("singular"));
}

TEST_CASE("an adaptive run gives one rank's cells, and each rank its share", "[devices]") {
  const amr::Example given = small_case(GENERATE(2, 3), 5);
  const auto physics = given.physics();
  Runtime job;
  amr::Simulation simulation(job, given.settings, physics);
  while (simulation.progress().steps < given.max_step) simulation.step();
  const amr::Snapshot whole = simulation.snapshot().get();
  const amr::Snapshot alone = run_on(on_own(), given).last;
  check_close(whole, alone);
  if (job.devices().size() == 1) CHECK((whole == alone));

  const auto cells_in = [&](amr::Gather gather) {
    const amr::Snapshot snapshot = simulation.snapshot(gather).get();
    std::size_t cells = 0;
    for (const auto& grid : snapshot.levels.back().grids) cells += grid.values.size();
    return cells;
  };
  const std::size_t all = cells_in(amr::Gather::on_all);
  const std::size_t own = cells_in(amr::Gather::on_owner);
  CHECK(cells_in(amr::Gather::on_first) == (job.rank() == 0 ? all : 0));
  CHECK(apps::sum_over_ranks(job, own) == all);
  CHECK(own * job.ranks() > all / 2);
}

TEST_CASE("a blast that is mixed at the edges of its levels has one rank's bits") {
  const std::vector<std::string> words{
      "amr.v=0 amr.regrid_int=0 amr.blocking_factor=2 amr.max_grid_size=6 max_step=16",
      GENERATE("amr.n_cell=24 24 amr.ref_ratio=4 amr.max_level=1 amr.max_grid_size=8",
               "amr.n_cell=18 18 amr.ref_ratio=3 amr.regrid_int=3 euler.order=3",
               "amr.n_cell=8 8 8 amr.max_level=1 amr.grid_eff=1")};
  const amr::Example given(amr::Inputs(HETRA_TEST_EXAMPLES "/sedov.inputs", words), std::nullopt);
  Runtime job;
  CHECK((run_case(job, given, amr::Gather::on_all).last == run_on(on_own(), given).last));
}

}  // namespace
}  // namespace hetra::test
