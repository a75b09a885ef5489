// Unsplit upwind Godunov fluxes for any velocity field, with fourth-order limited slopes and the
// corner coupling of all transverse directions. It reads three ghost cells.
#pragma once

#include <hetra/amr/physics.hpp>
#include <hetra/k.hpp>

namespace hetra::amr {

template <int Dimensions>
class Godunov {
 public:
  // `velocity` has the normal one on the faces of the cells one beyond the patch.
  static void fluxes(Patches& patches, double dt, const Field& phi, const Field& velocity,
                     const Field& flux) {
    const double x = dt / patches.spacing(0);
    const double y = dt / patches.spacing(1);
    const double z = dt / patches.spacing(2);
    constexpr Region around{1, 1};
    const Field in_cells = patches.field(Dimensions);
    // Each field is one more to pass through the cache, so `flux` first holds the faces' states.
    patches.run(around, half_slopes, in(phi), out(in_cells));
    patches.run(around, predict, x, y, z, in(phi), in(in_cells), in(velocity), out(flux));
    patches.run(around, transport, x, y, z, in(flux), in(velocity), out(in_cells));
    const Field transverse = Dimensions == 3 ? patches.field(3) : in_cells;
    if constexpr (Dimensions == 3) {
      patches.run(around, couple_corners, x, y, z, in(flux), in(in_cells), in(velocity),
                  out(transverse));
    }
    patches.run(own_faces, upwind_flux, in(transverse), in(velocity), out(flux));
  }

 private:
  // Calls body(axis, that axis's one of the values) with constant axes.
  static void each_axis(const auto& body, const auto& x, const auto& y, const auto& z) {
    body(0, x);
    body(1, y);
    if constexpr (Dimensions == 3) body(2, z);
  }
  static void each_axis(const auto& body) {
    each_axis([&](int axis, int) { body(axis); }, 0, 0, 0);
  }

  // Of the three, the nearest to 0, and 0 unless the differences have one sign. If they have,
  // `half_slope` has it too.
  static auto limited(auto half_slope, auto left, auto right) {
    return k::min(k::max(half_slope, k::max(left, right)),
                  k::max(k::min(half_slope, k::min(left, right)), 0.0));
  }

  static auto upwind(auto speed, auto face, int axis, const auto& value_at) {
    return k::select(speed >= 0, value_at(face.moved(axis, -1)), value_at(face));
  }

  static constexpr Stencil half_slopes{
      "slopes", 30 * Dimensions, [](auto cell, auto phi, auto half_slope) {
        each_axis([&](int axis) {
          const auto rise = [&](int at) {
            return phi(cell.moved(axis, at + 1)) - phi(cell.moved(axis, at));
          };
          const auto second_order = [&](int at) {
            return limited((rise(at - 1) + rise(at)) / 4, rise(at - 1), rise(at));
          };
          const auto fourth_order =
              (rise(-1) + rise(0)) * (1.0 / 3) - (second_order(1) + second_order(-1)) * (1.0 / 6);
          half_slope(cell, axis) = limited(fourth_order, rise(-1), rise(0));
        });
      }};

  static constexpr Stencil predict{
      "predict", 8 * Dimensions,
      [](auto face, auto x, auto y, auto z, auto phi, auto half_slope, auto velocity, auto state) {
        each_axis(
            [&](int axis, auto step) {
              const auto below = face.moved(axis, -1);
              const auto courant = velocity(face, axis) * step;
              state(face, axis) =
                  k::select(courant >= 0, phi(below) + half_slope(below, axis) * (1 - courant),
                            phi(face) - half_slope(face, axis) * (1 + courant));
            },
            x, y, z);
      }};

  // What the flow along `axis` takes from a cell in the step, for these values on its faces.
  static auto loss(auto cell, int axis, auto step, auto velocity, const auto& value_at) {
    const auto top = cell.moved(axis, 1);
    return step / 2 * (velocity(cell, axis) + velocity(top, axis)) *
           (value_at(top) - value_at(cell));
  }

  // In two dimensions the other axis's loss is all the transverse one.
  static constexpr Stencil transport{
      "transport", 4 * Dimensions,
      [](auto cell, auto x, auto y, auto z, auto state, auto velocity, auto losses) {
        each_axis(
            [&](int axis, auto step) {
              losses(cell, Dimensions == 2 ? 1 - axis : axis) =
                  loss(cell, axis, step, velocity, [&](auto face) { return state(face, axis); });
            },
            x, y, z);
      }};

  static constexpr Stencil couple_corners{
      "couple corners", 42,
      [](auto cell, auto x, auto y, auto z, auto state, auto losses, auto velocity,
         auto transverse) {
        // What the flow along an axis takes, with its states corrected by each of the two others.
        const auto corrected = [&](int axis, auto step) {
          const auto top = cell.moved(axis, 1);
          const auto low_speed = velocity(cell, axis);
          const auto high_speed = velocity(top, axis);
          const auto rise = state(top, axis) - state(cell, axis);
          const auto by = [&](int other) {
            const auto lost_at = [&](auto at) { return losses(at, other); };
            const auto more_lost =
                upwind(high_speed, top, axis, lost_at) - upwind(low_speed, cell, axis, lost_at);
            return step / 2 * (low_speed + high_speed) * (rise - (1.0 / 3) * more_lost);
          };
          return std::array{by((axis + 1) % 3), by((axis + 2) % 3)};
        };
        const auto along_x = corrected(0, x);
        const auto along_y = corrected(1, y);
        transverse(cell, 2) = along_x[0] + along_y[1];
        const auto along_z = corrected(2, z);
        transverse(cell, 0) = along_y[0] + along_z[1];
        transverse(cell, 1) = along_z[0] + along_x[1];
      }};

  static constexpr Stencil upwind_flux{
      "flux", 5 * Dimensions, [](auto face, auto transverse, auto velocity, auto flux) {
        each_axis([&](int axis) {
          const auto speed = velocity(face, axis);
          const auto lost =
              upwind(speed, face, axis, [&](auto at) { return transverse(at, axis); });
          flux(face, axis) = speed * (flux(face, axis) - lost / 2);
        });
      }};
};

}  // namespace hetra::amr
