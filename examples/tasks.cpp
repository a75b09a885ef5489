// Tasks say what they read and write, and Hetra works out which may run at the same time.
#include <hetra/hetra.hpp>

#include <cstdio>
#include <numeric>

using hetra::in, hetra::inout, hetra::out;

int main(int argc, char** argv) {
  constexpr long n = 1000;
  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  auto numbers = rt.buffer<long>(n);

  rt.submit("count", [](auto all) { std::iota(all.begin(), all.end(), 1); }, out(numbers));

  // These four wait for "count" but not for each other, since their slices are disjoint.
  const auto square = [](auto part) {
    for (long& number : part) number *= number;
  };
  for (long begin = 0; begin < n; begin += n / 4) {
    rt.submit("square", square, inout(numbers.slice(begin, begin + n / 4)));
  }

  auto future = rt.submit(
      "sum", [](auto all) { return std::accumulate(all.begin(), all.end(), 0L); }, in(numbers));
  const long sum = future.get();
  std::printf("the first %ld squares add up to %ld\n", n, sum);
  return sum == n * (n + 1) * (2 * n + 1) / 6 ? 0 : 1;
}
