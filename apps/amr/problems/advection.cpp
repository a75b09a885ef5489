#include "amr/problems/advection.hpp"

#include <cmath>
#include <numbers>

#include "amr/problems/godunov.hpp"

namespace hetra::amr {
namespace {

using std::numbers::pi;

constexpr Stencil gaussian{
    "gaussian", 30, [](auto cell, auto centre, auto is_ball, auto phi) {
      const auto offset = [&](int axis) { return cell.centre[axis] - centre[axis]; };
      phi(cell) = gaussian_at(offset(0), offset(1), k::select(is_ball, offset(2), 0.0));
    }};

template <int Dimensions>
constexpr Stencil uniform_velocities{"velocities", 0, [](auto face, auto given, auto velocity) {
                                       for (int axis = 0; axis < Dimensions; ++axis)
                                         velocity(face, axis) = given[axis];
                                     }};

// sin(pi x), from Taylor's series to rounding. A call of the maths library would not vectorise.
auto sine_but_for_sign(auto x) {
  const auto angle = pi * (x - k::rint(x));
  auto sum = k::var(x, 1.0);
#pragma GCC unroll 10
  for (int n = 20; n > 0; n -= 2) sum = 1 - angle * angle * (1.0 / (n * (n + 1))) * sum;
  return angle * sum;
}

constexpr Stencil stream_function{"stream function", 60, [](auto cell, auto strength, auto psi) {
                                    const auto root = sine_but_for_sign(cell.centre[0]) *
                                                      sine_but_for_sign(cell.centre[1]);
                                    psi(cell) = strength * root * root;
                                  }};

// The derivative of psi along `axis`, on a face of the other one, times four cells.
auto rise_of(auto psi, auto face, int axis) {
  const auto across = [&](int side) {
    return psi(face.moved(axis, side)) + psi(face.moved(axis, side).moved(1 - axis, -1));
  };
  return across(1) - across(-1);
}

template <int Dimensions>
constexpr Stencil face_velocities{
    "velocities", 8, [](auto face, auto x_scale, auto y_scale, auto psi, auto velocity) {
      velocity(face, 0) = -y_scale * rise_of(psi, face.in_plane, 1);
      velocity(face, 1) = x_scale * rise_of(psi, face.in_plane, 0);
      if constexpr (Dimensions == 3) velocity(face, 2) = 0;
    }};

template <int Dimensions>
constexpr Stencil fastest_face{
    "fastest face", 5 * Dimensions,
    [](auto cell, auto x, auto y, [[maybe_unused]] auto z, auto velocity, auto rate) {
      const auto speed = [&](int axis) {
        return k::max(k::abs(velocity(cell, axis)), k::abs(velocity(cell.moved(axis, 1), axis)));
      };
      auto fastest = k::max(speed(0) * x, speed(1) * y);
      if constexpr (Dimensions == 3) fastest = k::max(fastest, speed(2) * z);
      rate(cell) = fastest;
    }};

constexpr Stencil above_threshold{"above threshold", 1,
                                  [](auto cell, auto threshold, auto phi, auto tags) {
                                    tags(cell) = k::select(phi(cell) > threshold, 1.0, 0.0);
                                  }};

template <int Dimensions>
constexpr Stencil or_steep{
    "steep", 6 * Dimensions, [](auto cell, auto threshold, auto phi, auto tags) {
      auto steepest = k::var(threshold, 0.0);
      for (int axis = 0; axis < Dimensions; ++axis) {
        const auto rise = [&](int side) { return k::abs(phi(cell.moved(axis, side)) - phi(cell)); };
        steepest = k::max(steepest, k::max(rise(-1), rise(1)));
      }
      tags(cell) = k::select(steepest > threshold, 1.0, tags(cell));
    }};

template <int Dimensions>
class Advection final : public Physics {
 public:
  explicit Advection(AdvectionProblem problem) : problem_(std::move(problem)) {}

  std::vector<std::string> components() const override { return {"phi"}; }
  int ghost_cells() const override { return 3; }
  bool rates_read_state() const override { return false; }

  void initialise(Patches& patches, const Field& state) const override {
    patches.run(own_cells, gaussian, problem_.centre(), problem_.is_ball, out(state));
  }

  void rates(Patches& patches, const Field& /*state*/, const Field& rate) const override {
    patches.run(own_cells, fastest_face<Dimensions>, 1 / patches.spacing(0), 1 / patches.spacing(1),
                1 / patches.spacing(2), in(velocity(patches, patches.time(), own_faces)),
                out(rate));
  }

  void tag(Patches& patches, const Field& state, const Field& tags) const override {
    const auto level = static_cast<std::size_t>(patches.level());
    patches.run(own_cells, above_threshold,
                level < problem_.phierr.size() ? problem_.phierr[level] : HUGE_VAL, in(state),
                out(tags));
    if (level < problem_.phigrad.size())
      patches.run(own_cells, or_steep<Dimensions>, problem_.phigrad[level], in(state), out(tags));
  }

  void fluxes(Patches& patches, double dt, const Field& state, const Field& flux) const override {
    Godunov<Dimensions>::fluxes(patches, dt, state,
                                velocity(patches, patches.time() + dt / 2, {1, 1}), flux);
  }

 private:
  Field velocity(Patches& patches, double time, Region faces) const {
    Field result = patches.field(Dimensions);
    if (problem_.velocity) {
      patches.run(faces, uniform_velocities<Dimensions>, *problem_.velocity, out(result));
      return result;
    }
    const Field psi = patches.field();
    patches.run({faces.below + 1, faces.above + 1, true}, stream_function,
                std::cos(pi * time / 2) / pi, out(psi));
    patches.run(faces, face_velocities<Dimensions>, 0.25 / patches.spacing(0),
                0.25 / patches.spacing(1), in(psi), out(result));
    return result;
  }

  AdvectionProblem problem_;
};

}  // namespace

std::shared_ptr<const Physics> physics_of(const AdvectionProblem& problem, int dimensions) {
  if (dimensions == 3) return std::make_shared<Advection<3>>(problem);
  return std::make_shared<Advection<2>>(problem);
}

}  // namespace hetra::amr
