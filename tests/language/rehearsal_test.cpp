// Bodies that can tell the stand-ins of a recording from numbers.
#include <type_traits>

#include "language/settings.hpp"

namespace hetra::test {
namespace {

template <class Body, class... Arguments>
bool keeps_its_recording(const Kernel<Body>& kernel, const Arguments&... arguments) {
  detail::Submission submission;
  detail::describe_launch<1>(submission, {}, kernel.name(), detail::pad(Box<1>{0, 1000}), kernel,
                             arguments...);
  return submission.call.portable != nullptr;
}

int twice(Index /*value*/) { return 2; }
int twice(const auto& /*value*/) { return 3; }

TEST_CASE("a kernel that asks about its values' types gives the results of its C++",
          "[everywhere]") {
  require_as_native<int>(5000, Kernel{"trait", [](auto i, auto y) {
                                        y[i] = std::is_integral_v<decltype(i)> ? 1 : 2;
                                      }});
  require_as_native<std::uint64_t>(
      5000, Kernel{"size", [](auto i, auto y) {
                     const auto v = k::random_bits(1, i, 0);
                     y[i] = v << 3 | v >> (8 * sizeof(k::cast<std::uint8_t>(v)) - 3);
                   }});
  require_as_native<int>(5000, Kernel{"overload", [](auto i, auto y) { y[i] = twice(i); }});
  require_as_native<double>(5000,
                            Kernel{"argument",
                                   [](auto i, auto a, auto y) {
                                     y[i] = std::is_same_v<decltype(a), double> ? a * i : a + i;
                                   }},
                            0.5);
}

TEST_CASE("side effects in one expression have the order of the CPU's code", "[everywhere]") {
  require_as_native<Index>(5000, Kernel{"pop", [](auto i, auto y) {
                                          auto stack = k::array<2>(i, Index{-10});
                                          stack[1] = i;
                                          auto depth = k::var(i, 2);
                                          const auto pop = [&] { return stack[--depth]; };
                                          // NOLINTNEXTLINE(misc-redundant-expression)
                                          y[i] = pop() - pop();
                                        }});
}

double scale_factor = 1;

TEST_CASE("such a kernel may read a global that changes") {
  constexpr Kernel scaled{"scaled", [](auto i, auto y) {
                            y[i] = scale_factor * (i + (std::is_integral_v<decltype(i)> ? 1 : 2));
                          }};
  for (const double value : {1.0, 2.0, 3.0}) {
    scale_factor = value;
    require_as_native<double>(100, scaled);
  }
}

TEST_CASE("rounding and invented data do not cost a kernel its recording") {
  Runtime rt({.devices = "cpu"});
  const auto reals = rt.buffer<float>(1000);
  const auto integers = rt.buffer<int>(1000);
  CHECK_FALSE(keeps_its_recording(
      Kernel{"trait", [](auto i, auto y) { y[i] = std::is_integral_v<decltype(i)> ? 1 : 2; }},
      out(integers)));

  // The two forms round differently, as a compiler's fused arithmetic does.
  CHECK(keeps_its_recording(Kernel{"chaos",
                                   [](auto i, auto x) {
                                     auto v = k::abs(x[i]) / 3;
                                     for (int step = 0; step < 100; ++step) {
                                       if constexpr (std::is_integral_v<decltype(i)>) {
                                         v = 3.9F * v * (1 - v);
                                       } else {
                                         v = 3.9F * (v - v * v);
                                       }
                                     }
                                     x[i] = v;
                                   }},
                            inout(reals)));
  CHECK(keeps_its_recording(
      Kernel{"quotient", [](auto i, auto x) { x[i] = 1000 / (x[i] - 1) << (x[i] - 2); }},
      inout(integers)));
  CHECK(keeps_its_recording(
      Kernel{"endless",
             [](auto i, auto x) { k::loop_while([&] { return x[i] != 77; }, [&] { x[i] ^= 1; }); }},
      inout(integers)));
  CHECK(keeps_its_recording(Kernel{"lookup",
                                   [](auto i, auto x) {
                                     auto bins = k::array<2>(i, 0);
                                     bins[x[i]] = 1;
                                     x[i] = bins[0];
                                   }},
                            inout(integers)));
}

}  // namespace
}  // namespace hetra::test
