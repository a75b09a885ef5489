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
    const Field on_faces = patches.field(Dimensions);
    patches.run(around, slopes, in(phi), out(in_cells));
    patches.run(around, predict, x, y, z, in(phi), in(in_cells), in(velocity), out(on_faces));
    patches.run(around, transport, x, y, z, in(on_faces), in(velocity), out(in_cells));
    const Field transverse = Dimensions == 3 ? patches.field(3) : in_cells;
    if constexpr (Dimensions == 3) {
      patches.run(around, couple_corners, x, y, z, in(on_faces), in(in_cells), in(velocity),
                  out(transverse));
    }
    patches.run(own_faces, upwind_flux, in(on_faces), in(transverse), in(velocity), out(flux));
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

  // `slope`, but at most twice either one-sided difference, and 0 at an extreme.
  static auto limited(auto slope, auto left, auto right) {
    return k::clamp(slope, 2 * k::min(k::max(left, right), 0.0),
                    2 * k::max(k::min(left, right), 0.0));
  }

  static auto upwind(auto speed, auto face, int axis, const auto& value_at) {
    return k::select(speed >= 0, value_at(face.moved(axis, -1)), value_at(face));
  }

  static constexpr Stencil slopes{
      "slopes", 36 * Dimensions, [](auto cell, auto phi, auto slope) {
        each_axis([&](int axis) {
          const auto rise = [&](int at) {
            return phi(cell.moved(axis, at + 1)) - phi(cell.moved(axis, at));
          };
          const auto second_order = [&](int at) {
            return limited((rise(at - 1) + rise(at)) / 2, rise(at - 1), rise(at));
          };
          const auto fourth_order =
              (rise(-1) + rise(0)) * (2.0 / 3) - (second_order(1) + second_order(-1)) * (1.0 / 6);
          slope(cell, axis) = limited(fourth_order, rise(-1), rise(0));
        });
      }};

  static constexpr Stencil predict{
      "predict", 10 * Dimensions,
      [](auto face, auto x, auto y, auto z, auto phi, auto slope, auto velocity, auto state) {
        each_axis(
            [&](int axis, auto step) {
              const auto below = face.moved(axis, -1);
              const auto courant = velocity(face, axis) * step;
              state(face, axis) =
                  k::select(courant >= 0, phi(below) + slope(below, axis) * (1 - courant) / 2,
                            phi(face) - slope(face, axis) * (1 + courant) / 2);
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
      "couple corners", 57,
      [](auto cell, auto x, auto y, auto z, auto state, auto losses, auto velocity,
         auto transverse) {
        const auto corrected = [&](int axis, auto step, int by) {
          return loss(cell, axis, step, velocity, [&](auto face) {
            const auto lost_at = [&](auto at) { return losses(at, by); };
            return state(face, axis) -
                   (1.0 / 3) * upwind(velocity(face, axis), face, axis, lost_at);
          });
        };
        // All loads come before the stores, which might change what they read.
        const auto of_x = corrected(1, y, 2) + corrected(2, z, 1);
        const auto of_y = corrected(0, x, 2) + corrected(2, z, 0);
        transverse(cell, 2) = corrected(0, x, 1) + corrected(1, y, 0);
        transverse(cell, 1) = of_y;
        transverse(cell, 0) = of_x;
      }};

  static constexpr Stencil upwind_flux{
      "flux", 5 * Dimensions, [](auto face, auto state, auto transverse, auto velocity, auto flux) {
        each_axis([&](int axis) {
          const auto speed = velocity(face, axis);
          const auto lost =
              upwind(speed, face, axis, [&](auto at) { return transverse(at, axis); });
          flux(face, axis) = speed * (state(face, axis) - lost / 2);
        });
      }};
};

}  // namespace hetra::amr
