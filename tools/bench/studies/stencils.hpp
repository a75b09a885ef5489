// The kernels that both benchmarks of time loops use.
#pragma once

#include <hetra/hetra.hpp>

namespace hetra::stencils {

inline constexpr auto mean_around = [](auto a, auto i, auto j) {
  return (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1)) / 4;
};

inline constexpr Kernel jacobi{
    "jacobi", [](auto i, auto j, auto from, auto to) { to(i, j) = mean_around(from, i, j); }};
inline constexpr Kernel wave{"wave", [](auto i, auto j, auto speed, auto now, auto other) {
                               other(i, j) = 2 * now(i, j) - other(i, j) +
                                             speed(i, j) * (mean_around(now, i, j) - now(i, j));
                             }};
inline constexpr Kernel source{
    "source", [](auto /*once*/, auto at, auto amount, auto a) { a(at, at) += amount; }};
inline constexpr Kernel side_walls{"side_walls", [](auto i, auto n, auto a) {
                                     a(i, 0) = a(i, 1);
                                     a(i, n - 1) = a(i, n - 2);
                                   }};
inline constexpr Kernel end_walls{"end_walls", [](auto j, auto n, auto a) {
                                    a(0, j) = a(1, j);
                                    a(n - 1, j) = a(n - 2, j);
                                  }};
inline constexpr Kernel curl_y{"curl_y", [](auto i, auto j, auto hz, auto ey) {
                                 ey(i, j) -= 0.5 * (hz(i, j) - hz(i - 1, j));
                               }};
inline constexpr Kernel curl_x{"curl_x", [](auto i, auto j, auto hz, auto ex) {
                                 ex(i, j) -= 0.5 * (hz(i, j) - hz(i, j - 1));
                               }};
inline constexpr Kernel curl_z{"curl_z", [](auto i, auto j, auto ex, auto ey, auto hz) {
                                 hz(i, j) -=
                                     0.7 * (ex(i, j + 1) - ex(i, j) + ey(i + 1, j) - ey(i, j));
                               }};

}  // namespace hetra::stencils
