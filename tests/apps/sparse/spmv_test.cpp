// Products on the devices that HETRA_DEVICES names, against a plain sequential one.
#include <hetra/runtime.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <algorithm>
#include <complex>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "apps/sparse/devices.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

using sparse::Csr;
using sparse::SparseMatrix;
using Single = std::complex<float>;
using Double = std::complex<double>;

// Small whole numbers, so that a sum is exact in any order and precision.
template <class T>
T number(std::int64_t seed) {
  const auto part = [](std::int64_t n) { return static_cast<float>(n * 7919 % 13 - 6); };
  if constexpr (std::is_floating_point_v<T>) {
    return part(seed);
  } else {
    return {part(seed), part(seed / 3 + 5)};
  }
}

template <class T>
std::vector<T> numbers(std::int64_t count, std::int64_t seed) {
  std::vector<T> values(static_cast<std::size_t>(count));
  for (T& value : values) value = number<T>(seed++);
  return values;
}

// Row r has length(r) entries, `step` columns apart, as near to the diagonal as they fit.
struct Pattern {
  const char* name;
  int rows;
  int cols;
  int (*length)(int row);
  int step = 1;
};

template <class T>
Csr<T> matrix_of(const Pattern& pattern) {
  Csr<T> a{pattern.rows, pattern.cols};
  for (int row = 0; row < a.rows; ++row) {
    const int span = (pattern.length(row) - 1) * pattern.step + 1;
    const int first = std::max(0, std::min(row - span / 2, a.cols - span));
    for (int column = first; column < first + span; column += pattern.step) {
      a.columns.push_back(column);
    }
    a.starts.push_back(std::ssize(a.columns));
  }
  a.values = numbers<T>(a.starts.back(), 1);
  return a;
}

constexpr Pattern ragged{"rows of every short length", 301, 301, [](int r) { return r % 41; }, 7};
constexpr Pattern band{"a band", 20'000, 20'000, [](int) { return 9; }};
constexpr Pattern uneven_band{"an uneven band", 1003, 1003, [](int r) {
                                return r % 50 == 7 ? 0 : r % 9 == 0 ? 11 : 13;
                              }};
constexpr Pattern patterns[]{
    ragged,
    uneven_band,
    {"a band with columns far apart", 333, 200'000, [](int) { return 4; }, 66'000},
    {"empty rows at both ends", 900, 900, [](int r) { return r / 300 == 1 ? 3 : 0; }},
    {"wide", 7, 5000, [](int r) { return 10 * r; }, 80},
    {"tall", 5000, 3, [](int r) { return r % 4; }},
    {"one huge row", 500, 140'001, [](int r) { return r == 250 ? 140'001 : 1; }},
    {"a huge last row", 50, 9000, [](int r) { return r == 49 ? 9000 : 0; }},
    {"one entry", 1, 1, [](int) { return 1; }},
    {"no entries", 40, 30, [](int) { return 0; }},
    {"no columns", 5, 0, [](int) { return 0; }},
    {"no rows", 0, 5, [](int) { return 0; }},
};

template <class T>
std::vector<T> reference(const Csr<T>& a, const std::vector<T>& x) {
  std::vector<T> y(static_cast<std::size_t>(a.rows));
  for (int row = 0; row < a.rows; ++row) {
    for (auto j = a.starts[row]; j < a.starts[row + 1]; ++j)
      y[row] += a.values[j] * x[a.columns[j]];
  }
  return y;
}

// -1 if there is none. Catch2 would print both vectors whole.
template <class T>
Index first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  return a == b ? -1 : std::ranges::mismatch(a, b).in1 - a.begin();
}

// The vector changes each time, so that a stale copy on a device shows.
template <class T>
void check_products(Runtime& runtime, const Pattern& pattern, int repetitions) {
  INFO(pattern.name);
  const Csr<T> csr = matrix_of<T>(pattern);
  std::vector<T> x = numbers<T>(csr.cols, 0);
  std::vector<T> y(static_cast<std::size_t>(csr.rows), T{99});
  const SparseMatrix<T> a(runtime, csr, sparse::Formats::as_for_gpus);
  const auto x_buffer = runtime.wrap(x);
  const auto y_buffer = runtime.wrap(y);
  for (int i = 0; i < repetitions; ++i) {
    std::ranges::copy(numbers<T>(csr.cols, i), x.begin());
    a.multiply(x_buffer, y_buffer);
    runtime.wait();
    CHECK(first_difference(y, reference(csr, x)) == -1);
  }
}

TEMPLATE_TEST_CASE("a product equals the reference", "", float, double, Single, Double) {
  std::vector splits{static_split(0.5)};
  if (devices_or_skip().size() > 1) {
    splits.insert(splits.end(), {static_split(0), static_split(0.03), static_split(0.8), "auto"});
  }
  for (const std::string& split : splits) {
    INFO(split);
    Runtime runtime(config_for(split));
    for (const Pattern& pattern : patterns) check_products<TestType>(runtime, pattern, 2);
  }
}

TEMPLATE_TEST_CASE("a product is right where it fetches x ahead", "", float, Double) {
  Runtime runtime(config_for(static_split(0.9)));
  check_products<TestType>(
      runtime,
      {"scattered", 300, 1'200'000, [](int r) { return r % 2 == 0 ? r % 13 : 2000 + r; }, 499}, 1);
}

TEST_CASE("each device gets the format that suits the rows") {
  const bool has_accelerator = devices_or_skip().back().kind != DeviceKind::cpu;
  Runtime runtime(config_for(static_split(0.5)));
  const Csr<double> regular = matrix_of<double>(uneven_band);
  const Csr<double> skewed = matrix_of<double>(ragged);
  const auto formats = [&](const Csr<double>& csr, sparse::Formats asked) {
    const SparseMatrix<double> a(runtime, csr, asked);
    return a.format_on(runtime.devices().back().kind);
  };
  CHECK(formats(skewed, sparse::Formats::inspected) == "csr");
  CHECK(formats(regular, sparse::Formats::csr) == "csr");
  if (has_accelerator) {
    CHECK(formats(regular, sparse::Formats::as_for_gpus) == "sliced-ellpack");
    CHECK(formats(regular, sparse::Formats::inspected) ==
          (runtime.devices().back().runs_on_host ? "csr" : "sliced-ellpack"));
  }
#if defined(__x86_64__)
  if (!has_accelerator && __builtin_cpu_supports("avx2")) {
    CHECK(formats(regular, sparse::Formats::inspected) == "diagonals");
  }
#endif
}

TEMPLATE_TEST_CASE("y = alpha A x + beta y", "", float, Double) {
  const Csr<TestType> csr = matrix_of<TestType>(GENERATE(ragged, uneven_band));
  const std::vector<TestType> x = numbers<TestType>(csr.cols, 0);
  const std::vector<TestType> product = reference(csr, x);
  std::vector<TestType> y(x.size(), std::numeric_limits<float>::quiet_NaN());
  Runtime runtime(config_for(static_split(0.3)));
  const SparseMatrix<TestType> a(runtime, csr, sparse::Formats::as_for_gpus);
  const auto alpha = number<TestType>(2);
  const auto beta = number<TestType>(4);
  a.multiply(alpha, runtime.wrap(x), 0, runtime.wrap(y));
  a.multiply(1, runtime.wrap(x), beta, runtime.wrap(y));
  runtime.wait();
  std::vector<TestType> expected = product;
  for (TestType& value : expected) value += beta * (alpha * value);
  CHECK(first_difference(y, expected) == -1);
}

TEST_CASE("an infinity in x reaches only the rows that have its column") {
  const Csr<double> csr = matrix_of<double>(uneven_band);
  std::vector<double> x(static_cast<std::size_t>(csr.cols), 1);
  x[207] = std::numeric_limits<double>::infinity();
  std::vector<double> y(x.size());
  Runtime runtime(config_for(static_split(0.5)));
  SparseMatrix<double>(runtime, csr, sparse::Formats::as_for_gpus)
      .multiply(runtime.wrap(x), runtime.wrap(y));
  runtime.wait();
  const auto is_finite = [](double value) { return std::isfinite(value); };
  CHECK(std::ranges::equal(y, reference(csr, x), {}, is_finite, is_finite));
}

TEST_CASE("every nested form gives the product, even when its worklist overflows") {
  Config config = config_for(static_split(0.05));
  config.nested = GENERATE("sub-group:2", "work-group", "by-length:2", "worklist:2",
                           "warp-launch:2", "block-launch:2");
  config.passes = "group=32";  // a group for each short row is slow where a GPU is imitated
  CAPTURE(config.nested);
  Runtime runtime(config);
  check_products<double>(runtime,
                         {"half of the entries in one row", 210'000, 300'000,
                          [](int r) { return r == 90'000  ? 300'000
                                             : r % 3 == 0 ? 0
                                                          : 3; }},
                         2);
}

TEST_CASE("products stay right while the split is being learned") {
  devices_or_skip();
  Runtime runtime(config_for("auto"));
  check_products<double>(runtime, band, 30);
}

TEST_CASE("a matrix larger than a device's memory goes through it in pieces") {
  Config config = config_for(static_split(0.5));
  config.device_memory = 400'000;
  Runtime runtime(config);
  check_products<double>(runtime, band, 2);
  for (const DeviceUsage& usage : runtime.usage()) CHECK(usage.peak_memory <= config.device_memory);
}

TEST_CASE("products chain through slices of one buffer without a wait") {
  const Csr<double> csr = matrix_of<double>(ragged);
  const Index n = csr.rows;
  std::vector<double> expected = numbers<double>(n, 0);
  std::vector<double> pair = expected;
  pair.resize(2 * expected.size());
  Runtime runtime(config_for(static_split(0.4)));
  const SparseMatrix<double> a(runtime, csr, sparse::Formats::as_for_gpus);
  auto from = runtime.wrap(pair).slice(0, n);
  auto to = runtime.wrap(pair).slice(n, 2 * n);
  for (int i = 0; i < 4; ++i) {
    a.multiply(from, to);
    std::swap(from, to);
    expected = reference(csr, expected);
  }
  runtime.wait();
  pair.resize(expected.size());
  CHECK(first_difference(pair, expected) == -1);
}

TEST_CASE("sizes that do not match are refused") {
  const Csr<double> csr{2, 3, {0, 1, 2}, {0, 2}, {1, 1}};
  Runtime runtime(config_for(static_split(0.5)));
  const SparseMatrix<double> a(runtime, csr, sparse::Formats::as_for_gpus);
  const auto v = runtime.buffer<double>(10);
  CHECK_THROWS_WITH(a.multiply(v.slice(0, 2), v.slice(5, 7)),
                    "a 2 x 3 matrix cannot multiply 2 elements into 2");
  CHECK_THROWS_AS(a.multiply(v.slice(0, 3), v.slice(5, 8)), UsageError);
  CHECK_THROWS_WITH(a.multiply(v.slice(0, 3), v.slice(2, 4)), contains("overlap"));

  const std::pair<Csr<double>, const char*> invalid[]{
      {{3, 3, {0, 1, 2}, {0, 2}, {1, 1}}, "3 row starts"},
      {{2, 3, {0, 1, 2}, {0, 2}, {1}}, "2 column indices and 1 values"},
      {{-1, 3, {}, {}, {}}, "-1 x 3"},
      {{2, 3, {0, 3, 2}, {0, 2}, {1, 1}}, "must rise"},
      {{2, 3, {1, 1, 2}, {0, 2}, {1, 1}}, "must rise"},
      {{2, 3, {0, 1, 2}, {0, 3}, {1, 1}}, "column 3"},
      {{2, 3, {0, 1, 2}, {-1, 2}, {1, 1}}, "column -1"}};
  for (const auto& each : invalid) {
    CHECK_THROWS_WITH(SparseMatrix<double>(runtime, each.first), contains(each.second));
  }
}

TEST_CASE("rows are shared by their entries, not by their number", "[traffic]") {
  // Half of the rows hold 98% of the entries.
  const Csr<float> csr =
      matrix_of<float>({"lopsided", 4000, 4000, [](int r) { return r < 2000 ? 100 : 2; }});
  const std::vector<float> x = numbers<float>(csr.cols, 0);
  const std::size_t count = devices_or_skip().size();
  Runtime runtime(config_for(static_split(1.0 / static_cast<double>(count))));
  SparseMatrix<float>(runtime, csr, sparse::Formats::csr)
      .multiply(runtime.wrap(x), runtime.buffer<float>(csr.rows));
  runtime.wait();
  const auto fair = static_cast<std::uint64_t>(csr.entries()) * 8 / count;
  for (std::size_t d = 0; d < count; ++d) {
    const bool is_cpu = runtime.devices()[d].kind == DeviceKind::cpu;
    CHECK(runtime.usage()[d].bytes_received >= (is_cpu ? 0 : fair * 9 / 10));
    CHECK(runtime.usage()[d].bytes_received <= fair * 11 / 10);
  }
}

TEST_CASE("a device receives only what its rows touch, and the matrix only once", "[traffic]") {
  const Csr<double> csr = matrix_of<double>(band);
  std::vector<double> x = numbers<double>(csr.cols, 0);
  std::vector<double> y(x.size());
  Runtime runtime(config_for(static_split(GENERATE(0.25, 0.7))));
  const bool is_csr = GENERATE(true, false);
  const SparseMatrix<double> a(runtime, csr,
                               is_csr ? sparse::Formats::csr : sparse::Formats::as_for_gpus);
  const auto y_buffer = runtime.wrap(y);
  const auto run = [&](const Buffer<const double>& x_buffer) {
    const std::vector<DeviceUsage> before = runtime.usage();
    a.multiply(x_buffer, y_buffer);
    runtime.wait();
    std::vector<DeviceUsage> added = runtime.usage();
    for (std::size_t d = 0; d < added.size(); ++d) {
      added[d].bytes_received -= before[d].bytes_received;
      added[d].bytes_sent -= before[d].bytes_sent;
    }
    return added;
  };

  // The program may change x after each wait, but not its const copy.
  const std::vector<double> fixed = x;
  const auto fixed_buffer = runtime.wrap(fixed);
  const auto first = run(fixed_buffer);
  const auto second = run(fixed_buffer);
  const auto with_new_x = run(runtime.wrap(x));

  double work = 0;
  for (const DeviceUsage& usage : first) work += usage.work;
  for (std::size_t d = 0; d < first.size(); ++d) {
    if (runtime.devices()[d].kind == DeviceKind::cpu) continue;
    INFO(runtime.devices()[d].id());
    const auto rows = static_cast<std::uint64_t>(std::lround(first[d].work / work * csr.rows));
    REQUIRE(rows > 0);
    // The columns that rows touch are known for blocks of 20 rows, and the band is 9 wide.
    const std::uint64_t x_bytes = rows * 8;
    const std::uint64_t halo_bytes = std::uint64_t{2} * (20 + 4) * 8;
    CHECK(with_new_x[d].bytes_received >= x_bytes);
    CHECK(with_new_x[d].bytes_received <= x_bytes + halo_bytes);
    const std::uint64_t matrix_bytes = first[d].bytes_received - with_new_x[d].bytes_received;
    constexpr std::uint64_t slice_bytes = 9 * (32 * (8 + 2) + 4) + 8;
    if (is_csr) {
      CHECK(matrix_bytes == rows * 9 * (8 + 4) + (rows + 1) * 8);
    } else {
      CHECK(matrix_bytes >= rows / 32 * slice_bytes);
      CHECK(matrix_bytes <= (rows / 32 + 2) * slice_bytes + 8);
    }
    // Each of the six arrays has room for a halo of 16 elements on both sides.
    CHECK(first[d].peak_memory <= first[d].bytes_received + (rows + std::uint64_t{6} * 32) * 8);
    CHECK(second[d].bytes_received == 0);
    CHECK(second[d].bytes_sent == rows * 8);
  }
  CHECK(std::ranges::all_of(first, [](const DeviceUsage& usage) { return usage.chunks > 0; }));
}

// Each device holds just its part, so Oclgrind would see a read beyond the declared footprints.
TEMPLATE_TEST_CASE("the generated kernel keeps to its memory", "[.][oclgrind]", float, double,
                   Single, Double) {
  Config config;
  config.devices = "cpu,opencl";
  config.split = "static:0.5,0.5";
  Runtime runtime(config);
  REQUIRE_THAT(runtime.devices().back().name, contains("Oclgrind"));
  for (const Pattern& pattern : {ragged, uneven_band})
    check_products<TestType>(runtime, pattern, 1);
  CHECK(runtime.usage().back().chunks > 0);
}

}  // namespace
}  // namespace hetra::test
