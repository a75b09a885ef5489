// Generated code against the native instantiation of the same body.
#include <complex>
#include <cstdint>
#include <type_traits>

#include "devices/codegen/comparison.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using Single = std::complex<float>;
using Double = std::complex<double>;

constexpr int row_count = 40;
constexpr Box<1> all_rows{0, row_count};
constexpr Trial both_forms{.gpu_form_groups = 65535};

// Bits that look random.
std::uint64_t noise(int at) {
  const std::uint64_t product = static_cast<std::uint64_t>(at + 1) * 0x9E3779B97F4A7C15U;
  return product ^ (product >> 29);
}

int small(int at) { return static_cast<int>(noise(at) % 19) - 9; }

// Small and whole, so that sums do not depend on their order.
template <class T>
T whole(int at) {
  if constexpr (detail::KernelComplex<T>) {
    using Part = typename T::value_type;
    return {static_cast<Part>(small(at)), static_cast<Part>(small(at + 1000))};
  } else {
    return static_cast<T>(small(at));
  }
}

TEMPLATE_TEST_CASE("integer operators and conversions", "", bool, std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t) {
  // Unsigned types get their whole range, and the others as much as a product has room for.
  const auto operand = [](int at) {
    if (at % 8 == 0) return TestType{};
    const bool whole_range = std::is_unsigned_v<TestType> && sizeof(TestType) != 2;
    const int bits = sizeof(TestType) == 8 ? 31 : 15;
    const auto value = static_cast<std::int64_t>(noise(at)) >> (whole_range ? 0 : 63 - bits);
    return static_cast<TestType>(
        sizeof(TestType) == 2 && std::is_unsigned_v<TestType> ? value & 0x9FFF : value);
  };
  const auto divisor = [&](int at) {
    const TestType value = operand(at % 3 == 0 ? at : at + 100);
    return value == TestType{} ? TestType{1} : value;
  };
  compare({}, all_rows, samples::integer_operators, operand(7),
          Array<const TestType>(row_count, operand), Array<const TestType>(row_count, divisor),
          Array<std::int64_t, 2>({row_count, 38}));
}

TEMPLATE_TEST_CASE("compound assignments", "", std::int16_t, std::int64_t) {
  compare({}, all_rows, samples::compound_operators,
          Array<const TestType>(row_count, [](int at) { return small(at) * 1001; }),
          Array<int, 2>({row_count, 14}));
}

TEMPLATE_TEST_CASE("real operators and functions", "", float, double) {
  compare({}, all_rows, samples::real_functions,
          Array<const TestType>(row_count, [](int at) { return (at + 0.37) / (row_count + 1); }),
          Array<const TestType>(row_count, [](int at) { return small(at) * 0.61 + 0.13; }),
          Array<TestType, 2>({row_count, 70}));
}

TEMPLATE_TEST_CASE("complex operators and functions", "", Single, Double) {
  const auto number = [](int at) { return whole<TestType>(at) + TestType(0.25, 0.5); };
  compare(
      {}, all_rows, samples::complex_functions, TestType(0.5, -2),
      Array<const TestType>(row_count, number),
      Array<const TestType>(row_count, [&](int at) { return number(at % 4 == 0 ? at : at + 50); }),
      Array<TestType, 2>({row_count, 30}));
}

TEMPLATE_TEST_CASE("constants are exact", "", float, double, std::int32_t, std::int64_t,
                   std::uint64_t) {
  compare({.bit_exact = true}, Box<1>{0, 1}, samples::constants<TestType>,
          Array<TestType, 2>({1, 11}));
}

TEST_CASE("control flow") {
  compare({}, all_rows, samples::control_flow, 3, Array<const int>(row_count, small),
          Array<Index, 2>({row_count, 14}));
  compare({}, all_rows, samples::halve, 10,
          Array<double>(row_count, [](int at) { return at * at; }));
}

TEST_CASE("copies, references and swaps of elements") {
  compare({}, all_rows, samples::value_semantics, Array<int, 2>({row_count, 8}, small));
}

TEST_CASE("elements of bool") {
  const auto flip = [](auto i, auto x, auto y) { y[i] = k::select(y[i], x[i] * 256, 0.5F); };
  compare({}, all_rows, flip, Array<const int>(row_count, small),
          Array<bool>(row_count, [](int at) { return at % 3; }));
}

TEMPLATE_TEST_CASE("sparse products", "", float, double, Single, Double) {
  const auto start = [](int row) { return row * row / 8; };  // the first rows are empty
  const int entries = start(row_count);
  compare({}, all_rows, samples::spmv, Array<const int>(row_count + 1, start),
          Array<const int>(entries, [](int at) { return noise(at) % row_count; }),
          Array<const TestType>(entries, whole<TestType>),
          Array<const TestType>(row_count, whole<TestType>), Array<TestType>(row_count));
}

TEST_CASE("each iteration of a chunk runs once, whatever its shape") {
  // With two groups along each axis, the larger chunks need the loops over the grid.
  const Trial trial{.name = "a name/with 2 odd ¤ characters",
                    .gpu_form_groups = GENERATE(std::size_t{2}, std::size_t{65535})};
  for (const Box<1> chunk : {Box<1>{4, 5}, Box<1>{7, 1500}}) {
    compare(trial, chunk, samples::saxpy, 3.0F, Array<const float>(1501, small),
            Array<float>(1501, small));
  }
  for (const Extent<2> end : {Extent{20, 150}, Extent{700, 3}, Extent{2, 700}}) {
    compare(trial, Box<2>{{1, 2}, end}, samples::number_2d,
            Array<int, 2>({end[0] + 1, end[1] + 1}));
  }
  for (const Extent<3> end : {Extent{6, 12, 70}, Extent{600, 3, 4}, Extent{3, 300, 5}}) {
    compare(trial, Box<3>{{1, 2, 3}, end}, samples::number_3d,
            Array<int, 3>({end[0] + 1, end[1] + 1, end[2] + 1}));
  }
}

TEST_CASE("private copies start at the identity and share the chunk") {
  Trial trial = both_forms;
  trial.private_copies = GENERATE(1, 7, 300);
  compare(trial, Box<3>{{1, 0, 2}, {4, 5, 9}}, samples::histogram,
          Array<const unsigned, 3>({4, 5, 9}, noise), Total<int, 2>({2, 4}));
  trial.specialisation.reductions = {{}};
  compare(trial, Box<1>{3, 200}, samples::add_up, Array<const Single>(200, whole<Single>),
          Total<Single>(1));
}

TEST_CASE("aliased arguments see each other's stores") {
  const Array<int> data(row_count, small);
  const ir::Kernel& kernel =
      detail::recorded<1, decltype(samples::write_twice), detail::ViewParameter<const int, 1>,
                       detail::ViewParameter<int, 1>>("write_twice");
  const Input input = Passing<Array<int>>::input(data);
  const Array<int> expected(row_count, [](int at) { return (small(at) + 1) * 2; });
  for (const Result& result : run_everywhere({.specialisation = {.aliased = true}}, kernel,
                                             detail::pad(all_rows), {input, input})) {
    Passing<Array<int>>::check(expected, result.arguments[1], true);
  }
}

}  // namespace
}  // namespace hetra::test
