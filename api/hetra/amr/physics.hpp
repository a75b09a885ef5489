// What a program tells the library: a conservation law, as stencils over patches of cells.
#pragma once

#include <hetra/amr/stencil.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace hetra::amr {

// What the ghost cells beyond a side of the domain hold of one component.
struct Boundary {
  enum class Kind : std::uint8_t { outflow, even, odd, fixed };

  static constexpr Boundary outflow() { return {}; }  // the last cell's value
  // A wall: the value of the cell that is as far inside, or its negative.
  static constexpr Boundary even() { return {Kind::even}; }
  static constexpr Boundary odd() { return {Kind::odd}; }
  static constexpr Boundary fixed(double value) { return {Kind::fixed, value}; }

  Kind kind = Kind::outflow;
  double value = 0;
};

// The law dU/dt + div F(U) = S(U). Several threads call these functions at once. To check the
// stencils and count their flops, the set-up also calls each of them for every level, with a time
// and a dt of 0, but then no stencil runs.
class Physics {
 public:
  virtual ~Physics() = default;

  virtual std::vector<std::string> components() const = 0;
  // How far from a cell the fluxes on its faces read, in all: 1 to 8.
  virtual int ghost_cells() const = 0;

  // Writes the own cells of `state`.
  virtual void initialise(Patches& patches, const Field& state) const = 0;

  // Writes into the own cells of `rate` how many cells a signal crosses in unit time, from which
  // dt = cfl / |rate|. That includes signals from the boundaries and the sources. The patches' time
  // is half of the last step ahead.
  virtual void rates(Patches& patches, const Field& state, const Field& rate) const = 0;
  // If not, `state` is undefined there, and dt is chosen without waiting for the last step.
  virtual bool rates_read_state() const { return true; }

  // Writes a positive value into the own cells of `tags` that need refining, and 0 into the others.
  virtual void tag(Patches& patches, const Field& state, const Field& tags) const = 0;

  // Writes the fluxes through the own faces: that of component n along an axis is component
  // axis * components + n. With one stage they are the means from time() to time() + dt, and with
  // more they are those at time(). What it then adds to the own cells of `state` stays there.
  virtual void fluxes(Patches& patches, double dt, const Field& state, const Field& flux) const = 0;
  // Writes S into the own cells of `source`, which start at 0.
  virtual void sources(Patches& /*patches*/, const Field& /*state*/,
                       const Field& /*source*/) const {}
  // 1, or 2 or 3 for the strong-stability-preserving Runge-Kutta step of that order.
  virtual int stages() const { return 1; }

  // For laws with states that must not occur, such as a negative pressure: writes a positive value
  // into the own cells of `verdicts` where the state is allowed, and 0 elsewhere. Interpolation
  // from a coarser level then avoids the others. There are no ghost cells here.
  virtual void admit(Patches& /*patches*/, const Field& /*state*/,
                     const Field& /*verdicts*/) const {}

  // It is asked once for each side and component. A periodic side must keep this default.
  virtual Boundary boundary(Side /*side*/, int /*component*/) const { return Boundary::outflow(); }
  // May overwrite what boundary() has put into the ghost cells of a side that is not periodic.
  virtual void fill_ghosts(Ghosts& /*ghosts*/, const Field& /*state*/) const {}

  // Further fields for plotfiles, and what writes them into the own cells of `values`.
  virtual std::vector<std::string> derived() const { return {}; }
  virtual void derive(Patches& /*patches*/, const Field& /*state*/, const Field& /*values*/) const {
  }
};

}  // namespace hetra::amr
