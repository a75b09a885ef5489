// Random numbers, and the functions of bits.
#include <cmath>

#include "language/settings.hpp"

namespace hetra::test {
namespace {

using Word = std::uint64_t;

TEST_CASE("the generator gives the published values of Philox4x32-10", "[everywhere]") {
  constexpr Kernel words{"words", [](auto i, auto x, auto y) {
                           y(i, 0) = k::random_bits(x(i, 0), x(i, 1), x(i, 2));
                           y(i, 1) = detail::symbolic::philox<detail::ir::Op::random_high>(
                               x(i, 0), x(i, 1), x(i, 2));
                         }};
  // Zeros, ones and the digits of pi, from the known answers of Random123.
  const std::vector<Word> given{0,
                                0,
                                0,
                                ~Word{0},
                                ~Word{0},
                                ~Word{0},
                                0x299f31d0a4093822,
                                0x85a308d3243f6a88,
                                0x0370734413198a2e};
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    std::vector<Word> found(6);
    rt.parallel_for(3, words, in(rt.wrap(given, Extent{3, 3})), out(rt.wrap(found, Extent{3, 2})));
    rt.wait();
    CHECK(found == std::vector<Word>{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c, 0x41c83b0e408f276d,
                                     0x6d5451fda20bc7c6, 0x94fdccebd16cfe09, 0x24126ea15001e420});
  });
}

TEST_CASE("random numbers are those of plain code", "[everywhere]") {
  constexpr Kernel draw{"draw", [](auto i, auto seed, auto y) {
                          y[i] = {k::random(seed, i, 0),
                                  k::cast<double>(k::random<float>(seed, -i, 1)),
                                  k::cast<double>(k::random_integer(seed, i, i, -5, 1 + i)),
                                  k::round(1000 * k::random_normal(seed, i, 3))};
                        }};
  require_as_native<std::array<double, 4>>(300, draw, -7);
}

TEST_CASE("random numbers have their distributions") {
  constexpr int count = 200'000;
  std::array<double, 5> moments{};
  std::array<int, 7> hits{};
  double mean = 0;
  for (int i = 0; i < count; ++i) {
    for (int power = 1; power <= 4; ++power)
      moments[power] += std::pow(k::random_normal<float>(1, i, 0), power) / count;
    ++hits.at(3 + k::random_integer(1, 0, i, -3, 4));
    mean += k::random(i, 0, 0) / count;
  }
  CHECK(std::abs(moments[1]) < 0.01);
  CHECK(std::abs(moments[2] - 1) < 0.015);
  CHECK(std::abs(moments[4] - 3) < 0.1);
  CHECK(std::abs(mean - 0.5) < 0.003);
  for (const int each : hits) CHECK(std::abs(each - count / 7) < 700);
}

TEST_CASE("bits are counted in the width of their type", "[everywhere]") {
  CHECK(k::popcount(std::int8_t{-1}) == 8);
  CHECK(k::countl_zero(0) == 32);
  CHECK(k::countr_zero(std::int16_t{0}) == 16);
  CHECK(k::countr_zero(40) == 3);
  CHECK(k::mul_hi(-1, 5) == -1);
  CHECK(k::mul_hi(~Word{0}, Word{5}) == 4);
  constexpr Kernel bits{"bits", [](auto i, auto y) {
                          const auto wide = k::random_bits(1, i, 0) >> i % 64 << i % 5;
                          const auto other = k::random_bits(2, i, 0);
                          const auto of = [&]<class T>(T, int at) {
                            const auto x = k::cast<T>(wide);
                            y[i][at] = k::popcount(x) + 100 * k::countl_zero(x) +
                                       10'000 * k::countr_zero(x);
                            y[i][at + 1] = k::mul_hi(x, k::cast<T>(other));
                          };
                          of(std::int8_t{}, 0);
                          of(0, 2);
                          of(0U, 4);
                          of(Index{}, 6);
                          of(Word{}, 8);
                          y[i][10] = k::bit_cast<int>(-0.5F * i) ^
                                     k::bit_cast<Word>(k::bit_cast<double>(other >> 2) / 2);
                        }};
  require_as_native<std::array<Word, 11>>(200, bits);
}

}  // namespace
}  // namespace hetra::test
