// Fluxes of Euler's equations: limited slopes of the primitive variables, Toro's HLLC solver, and a
// first-order fallback. They read two ghost cells, and are for Runge-Kutta steps.
#pragma once

#include <hetra/amr/physics.hpp>

namespace hetra::amr {

// A state is density, momentum along each axis, and energy. Its primitive form is density, velocity
// and pressure.
template <int Dimensions>
class Hllc {
 public:
  static constexpr int count = Dimensions + 2;
  static constexpr int last = count - 1;

  // The pressure is kept above rounding, so that no state gives a speed of sound that is NaN.
  static auto primitive_at(auto state, const auto& place, auto gamma) {
    auto values = each([&](int n) { return state(place, n) + 0; });
    values[0] = k::max(values[0], 1e-150);
    const auto volume = 1 / values[0];
    auto internal = values[last] + 0;
    for (int n = 1; n < last; ++n) {
      internal -= values[n] * values[n] * volume / 2;
      values[n] *= volume;
    }
    values[last] = (gamma - 1) * k::max(internal, 1e-14 * k::abs(values[last]) + 1e-150);
    return values;
  }

  static auto conserved(const auto& primitive, auto gamma) {
    auto values =
        each([&](int n) { return n == 0 ? primitive[0] + 0 : primitive[0] * primitive[n]; });
    values[last] = primitive[last] * (1 / (gamma - 1));
    for (int n = 1; n < last; ++n) values[last] += values[n] * primitive[n] / 2;
    return values;
  }

  static auto sound_speed(const auto& primitive, auto gamma) {
    return k::sqrt(gamma * primitive[last] / primitive[0]);
  }

  static void fluxes(Patches& patches, double gamma, double dt, const Field& state,
                     const Field& flux) {
    const Field primitive = patches.field(count + 1);
    patches.run({2, 2}, to_primitive, gamma, in(state), out(primitive));
    const auto along = [&](int axis, const auto& stencil) {
      patches.run(own_faces, stencil, gamma, 2 * Dimensions * dt / patches.spacing(axis),
                  in(primitive), out(flux));
    };
    along(0, face_flux<0>);
    along(1, face_flux<1>);
    if constexpr (Dimensions == 3) along(2, face_flux<2>);
  }

 private:
  static auto each(const auto& value_of) {
    if constexpr (Dimensions == 2) {
      return std::array{value_of(0), value_of(1), value_of(2), value_of(3)};
    } else {
      return std::array{value_of(0), value_of(1), value_of(2), value_of(3), value_of(4)};
    }
  }

  // The speed of sound follows the primitive values.
  static constexpr Stencil to_primitive{"primitive", 8 * Dimensions + 10,
                                        [](auto cell, auto gamma, auto state, auto primitive) {
                                          const auto values = primitive_at(state, cell, gamma);
                                          for (int n = 0; n < count; ++n)
                                            primitive(cell, n) = values[n];
                                          primitive(cell, count) = sound_speed(values, gamma);
                                        }};

  static auto exact_flux(const auto& primitive, const auto& state, int axis) {
    auto flux = each([&](int n) { return state[n] * primitive[1 + axis]; });
    flux[1 + axis] += primitive[last];
    flux[last] += primitive[last] * primitive[1 + axis];
    return flux;
  }

  // Half of the monotonised central slope. The values on a cell's faces stay between its
  // neighbours'.
  static auto half_slope(auto left, auto right) {
    return k::clamp((left + right) / 4, k::min(k::max(left, right), 0.0),
                    k::max(k::min(left, right), 0.0));
  }

  // `sound` is the larger speed of sound of the two cells. Only the momentum crosses a contact that
  // is at rest, so a wall keeps mass and energy.
  static auto riemann_flux(const auto& left, const auto& right, auto sound, auto gamma, int axis) {
    const int normal = 1 + axis;
    const auto slowest = k::min(left[normal], right[normal]) - sound;
    const auto fastest = k::max(left[normal], right[normal]) + sound;
    const auto left_mass = left[0] * (slowest - left[normal]);
    const auto right_mass = right[0] * (fastest - right[normal]);
    const auto contact =
        (right[last] - left[last] + left_mass * left[normal] - right_mass * right[normal]) /
        (left_mass - right_mass);

    const auto is_left = contact >= 0;
    const auto side = each([&](int n) { return k::select(is_left, left[n], right[n]); });
    const auto wave = k::select(is_left, k::min(slowest, 0.0), k::max(fastest, 0.0));
    const auto pressure =
        side[last] + k::select(is_left, left_mass, right_mass) * (contact - side[normal]);
    const auto state = conserved(side, gamma);
    const auto exact = exact_flux(side, state, axis);
    const auto scale = 1 / (wave - contact);
    auto flux = each([&](int n) { return contact * scale * (wave * state[n] - exact[n]); });
    flux[normal] += wave * scale * pressure;
    flux[last] += wave * scale * pressure * contact;
    return flux;
  }

  // Whether a cell keeps a part of its density and pressure if all its faces were like this one.
  // Its step is a mean of such states, so that keeps it positive. A NaN fails the test.
  static auto stays_positive(const auto& cell, const auto& state, const auto& exact,
                             const auto& flux, auto step) {
    constexpr double least = 1e-6;
    const auto after = each([&](int n) { return state[n] + step * (flux[n] - exact[n]); });
    auto internal = after[0] * (after[last] - least * cell[last]);
    for (int n = 1; n < last; ++n) internal -= after[n] * after[n] / 2;
    return k::all(after[0] > least * cell[0], internal > 0);
  }

  // `step` is dt over the spacing, times the number of a cell's faces.
  template <int Axis>
  static constexpr Stencil face_flux{
      "hllc", 60 * count, [](auto face, auto gamma, auto step, auto primitive, auto flux) {
        const auto cell_at = [&](int cells) {
          return each([&](int n) { return primitive(face.moved(Axis, cells), n) + 0; });
        };
        const auto before = cell_at(-2);
        const auto below = cell_at(-1);
        const auto above = cell_at(0);
        const auto after = cell_at(1);
        const auto sound = k::max(primitive(face.moved(Axis, -1), count), primitive(face, count));
        const auto sharp =
            riemann_flux(each([&](int n) {
                           return below[n] + half_slope(below[n] - before[n], above[n] - below[n]);
                         }),
                         each([&](int n) {
                           return above[n] - half_slope(above[n] - below[n], after[n] - above[n]);
                         }),
                         sound, gamma, Axis);

        const auto low = conserved(below, gamma);
        const auto high = conserved(above, gamma);
        const auto low_flux = exact_flux(below, low, Axis);
        const auto high_flux = exact_flux(above, high, Axis);
        const auto is_safe = k::all(stays_positive(below, low, low_flux, sharp, -step),
                                    stays_positive(above, high, high_flux, sharp, step));
        // Rusanov's flux is safe if no signal crosses more than 1 / step cells.
        const auto speed = k::max(k::abs(below[1 + Axis]), k::abs(above[1 + Axis])) + sound;
        for (int n = 0; n < count; ++n) {
          flux(face, Axis * count + n) = k::select(
              is_safe, sharp[n], (low_flux[n] + high_flux[n] - speed * (high[n] - low[n])) / 2);
        }
      }};
};

}  // namespace hetra::amr
