// The CPU runs a hand-written function, and the other devices the portable body.
#include <hetra/hetra.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

constexpr auto portable = [](auto i, auto x, auto y) { y[i] = x[x.size() - 1 - i]; };

// It gets a whole chunk, so it can call a library. Views keep the indices of the whole launch.
void on_cpu(hetra::Box<1> chunk, hetra::View<const int> x, hetra::View<int> y) {
  std::reverse_copy(x.end() - chunk.hi[0], x.end() - chunk.lo[0], y.begin() + chunk.lo[0]);
}

constexpr hetra::Kernel reverse{"reverse", portable, hetra::cpu(on_cpu)};

int main(int argc, char** argv) {
  std::vector<int> x(100'000);
  std::vector<int> y(x.size());
  std::iota(x.begin(), x.end(), 1);

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  rt.parallel_for(x.size(), reverse, hetra::in(rt.wrap(x)), hetra::out(rt.wrap(y)));
  rt.wait();

  std::printf("%d, %d, ..., %d\n", y[0], y[1], y.back());
  return std::equal(y.begin(), y.end(), x.rbegin()) ? 0 : 1;
}
