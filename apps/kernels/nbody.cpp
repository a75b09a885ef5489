// The gravitational acceleration of each of n bodies by all the others: bound by arithmetic.
#include <array>
#include <cmath>

#include "inputs.hpp"
#include "results.hpp"
#include "storage.hpp"

namespace hetra::kernels {
namespace {

// Added to each squared distance, so that a body's pull on itself is 0 and needs no test.
constexpr double softening = 1e-3;

// A row of `bodies` holds x, y, z and the mass less 2.
constexpr Kernel nbody{"nbody", [](auto i, auto bodies, auto acceleration) {
                         auto ax = k::var(i, 0.0);
                         auto ay = k::var(i, 0.0);
                         auto az = k::var(i, 0.0);
                         k::loop(0, bodies.extent(0), [&](auto j) {
                           const auto dx = bodies(j, 0) - bodies(i, 0);
                           const auto dy = bodies(j, 1) - bodies(i, 1);
                           const auto dz = bodies(j, 2) - bodies(i, 2);
                           const auto squared = dx * dx + dy * dy + dz * dz + softening;
                           const auto pull = (bodies(j, 3) + 2) / (squared * k::sqrt(squared));
                           ax += pull * dx;
                           ay += pull * dy;
                           az += pull * dz;
                         });
                         acceleration(i, 0) = ax;
                         acceleration(i, 1) = ay;
                         acceleration(i, 2) = az;
                       }};

class Nbody final : public Problem {
 public:
  static Room room(double n) { return {7 * n, 7 * n}; }

  explicit Nbody(const Setup& setup)
      : storage_(setup),
        n_(setup.size),
        bodies_(storage_.buffer(Extent{n_, 4})),
        acceleration_(storage_.buffer(Extent{n_, 3})) {
    fill_uniform(setup.runtime, bodies_, 0);
  }

  void launch() override {
    storage_.runtime().parallel_for(n_, nbody, in(bodies_), out(acceleration_),
                                    cost(launch_cost()));
  }
  Cost launch_cost() const override {
    const auto n = static_cast<double>(n_);
    return {19 * n * n, 7 * n * sizeof(double)};
  }

  std::vector<double> result() const override { return storage_.copy_of(acceleration_); }

  void check(std::span<const double> result) const override {
    struct Body {
      std::array<double, 3> at;
      double mass;
    };
    Comparison comparison(nbody.name(), result, 3 * n_);
    std::vector<Body> bodies;
    for (Index key = 0; key < 4 * n_; key += 4) {
      bodies.push_back({{uniform(key), uniform(key + 1), uniform(key + 2)}, uniform(key + 3) + 2});
    }
    for (const Body& body : bodies) {
      std::array<double, 3> sum{};
      double magnitude = 0;  // of the terms, which largely cancel
      for (const Body& other : bodies) {
        const std::array d{other.at[0] - body.at[0], other.at[1] - body.at[1],
                           other.at[2] - body.at[2]};
        const double distance = std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening);
        const double pull = other.mass / (distance * distance * distance);
        for (std::size_t axis = 0; axis < 3; ++axis) sum[axis] += pull * d[axis];
        magnitude += pull * distance;
      }
      for (const double component : sum) {
        comparison.expect(component, static_cast<double>(n_ + 16) * epsilon * magnitude);
      }
    }
  }

 private:
  Storage storage_;
  Index n_;
  Buffer<double, 2> bodies_;
  Buffer<double, 2> acceleration_;
};

}  // namespace

constexpr Entry nbody_entry = entry_for<Nbody>({nbody.name(), 7000});

}  // namespace hetra::kernels
