// The code that a GPU gets without tuning gives the right results.
#include <utility>

#include "devices/codegen/comparison.hpp"
#include "devices/codegen/gpu_samples.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using namespace gpu_samples;

int mixed(int at) {
  return static_cast<int>(static_cast<unsigned>(at + 1) * 2654435761U >> 16) % 19 - 9;
}

const Trial untuned{.specialisation = {.small = true, .is_broad = true}, .gpu_form_groups = 2};

// On each side of every length at which a row gets other items.
Array<const int> starts_of_every_length(int rows) {
  constexpr int lengths[]{0, 1, 3, 4, 5, 31, 32, 33, 255, 256, 2048, 2049, 5000};
  return {rows + 1, [&, start = 0](int row) mutable {
            return std::exchange(start, start + (row % 20 == 7 ? lengths[row / 20 % 13] : row % 7));
          }};
}

TEST_CASE("streams and stencils are right without tuning", "[defaults]") {
  compare(untuned, Box<1>{1, 700}, samples::saxpy, 3.0F, Array<const float>(700, mixed),
          Array<float>(700, mixed));
  compare(untuned, Box<2>{{1, 1}, {12, 70}}, stencil, Array<const double, 2>({13, 71}, mixed),
          Array<double, 2>({13, 71}));
}

TEST_CASE("transposes and products are right without tuning", "[defaults]") {
  const Box<2> chunk{{1, 1}, {67, 35}};
  compare(untuned, chunk, transpose, Array<const double, 2>({35, 67}, mixed),
          Array<double, 2>({67, 35}));
  compare(untuned, chunk, matmul, Array<const double, 2>({67, 19}, mixed),
          Array<const double, 2>({19, 35}, mixed), Array<double, 2>({67, 35}));
  const int length = GENERATE(2, 9, 40, 2100);
  compare(untuned, Box<1>{1, 12}, matvec, Array<const double, 2>({12, length}, mixed),
          Array<const double>(length, mixed), Array<double>(12));
}

TEST_CASE("rows of every length are right without tuning", "[defaults]") {
  constexpr int rows = 300;
  const Array<const int> starts = starts_of_every_length(rows);
  const int entries = starts.values[rows];
  const Array<const double> values(entries, mixed);
  compare(untuned, Box<1>{2, rows}, samples::spmv, starts,
          Array<const int>(entries, [](int at) { return at * 7 % rows; }), values,
          Array<const double>(rows, mixed), Array<double>(rows, mixed));

  // The reduction is added to both inside the loop and after it.
  const auto tally = [](auto row, auto first, auto x, auto totals) {
    totals[row % totals.size()] += k::sum(first[row], first[row + 1], [&](auto j) { return x[j]; });
  };
  const auto count = [](auto row, auto first, auto x, auto totals) {
    k::for_each(first[row], first[row + 1], [&](auto j) { totals[j % totals.size()] += x[j]; });
    totals[0] += 1;
  };
  Trial trial = untuned;
  trial.private_copies = 2;
  for (const Index elements : {1, 4, 8192}) {
    CAPTURE(elements);
    trial.specialisation.reductions = {{ir::Combine::add, elements}};
    compare(trial, Box<1>{2, rows}, tally, starts, values, Total<double>(elements));
    compare(trial, Box<1>{2, rows}, count, starts, values, Total<double>(elements));
  }
}

}  // namespace
}  // namespace hetra::test
