// k-means as portable kernels. Try --hetra-devices=cpu,opencl --hetra-split=static:0.5,0.5,
// and mpirun -n 3.
#include <hetra/hetra.hpp>

#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

using namespace hetra;

constexpr int n = 200'000;
constexpr int dimensions = 8;
constexpr int clusters = 16;

constexpr auto assign_point = [](auto i, auto x, auto centre, auto label, auto sum, auto count,
                                 auto moved) {
  auto least = k::var(i, std::numeric_limits<float>::max());
  auto nearest = k::var(i, 0);
  for (int c = 0; c < clusters; ++c) {
    auto distance = k::var(i, 0.0F);
    for (int d = 0; d < dimensions; ++d) {
      const auto step = x(i, d) - centre(c, d);
      distance += step * step;
    }
    nearest = k::select(distance < least, c, nearest);
    least = k::min(least, distance);
  }
  k::when(label[i] != nearest, [&] { moved[0] += 1; });
  label[i] = nearest;
  count[nearest] += 1;
  for (int d = 0; d < dimensions; ++d) sum(nearest, d) += x(i, d);
};
constexpr Kernel assign{"assign", assign_point};
constexpr Kernel recentre{"recentre", [](auto c, auto d, auto sum, auto count, auto centre) {
                            k::when(count[c] > 0, [&] { centre(c, d) = sum(c, d) / count[c]; });
                          }};

// Point i lies near a corner of a hypercube, which is the answer to check against.
float corner(int i, int d) { return (i % clusters >> d % 4 & 1) != 0 ? 6 : 0; }

int main(int argc, char** argv) {
  std::mt19937 random{1};  // the same on every rank
  std::uniform_real_distribution<float> noise{-2, 2};
  std::vector<float> points(std::size_t{n} * dimensions);
  for (int e = 0; e < n * dimensions; ++e) {
    points[e] = corner(e / dimensions, e % dimensions) + noise(random);
  }
  std::vector<float> centres(points.begin(), points.begin() + Index{clusters} * dimensions);
  std::vector<int> labels(n, -1);

  Runtime rt{Config::from_args(argc, argv)};
  const auto x = rt.wrap(points, Extent{n, dimensions});
  const auto centre = rt.wrap(centres, Extent{clusters, dimensions});
  const auto label = rt.wrap(labels);
  const auto sum = rt.buffer<double>(centre.extent());
  const auto count = rt.buffer<int>(clusters);
  const auto moved = rt.buffer<int>(1);
  // A rank runs the iterations whose labels it owns. All ranks have all the points already.
  rt.distribute(label, blocks(label.extent(), rt.ranks()));

  int rounds = 0;
  do {
    // A reduction adds to what its buffer holds.
    rt.fill(sum, 0);
    rt.fill(count, 0);
    rt.fill(moved, 0);
    rt.parallel_for(n, assign, in(x), in(centre), inout(label), reduce(sum, plus),
                    reduce(count, plus), reduce(moved, plus));
    rt.parallel_for(centre.extent(), recentre, in(sum), in(count), inout(centre));
    // Unlike wait(), a host view leaves the points on the devices.
  } while (++rounds < 50 && rt.host_view(in(moved))[0] > 0);

  bool right = rounds < 50;
  {
    const auto all = rt.host_view(in(label));  // wait() would give only this rank's labels
    for (int i = 0; i < n; ++i) right &= all[i] == i % clusters;
  }
  rt.wait();
  for (int e = 0; e < clusters * dimensions; ++e) {
    right &= std::abs(centres[e] - corner(e / dimensions, e % dimensions)) < 0.05F;
  }
  if (rt.rank() == 0) std::printf("%d rounds on %d ranks\n", rounds, rt.ranks());
  return right ? 0 : 1;
}
