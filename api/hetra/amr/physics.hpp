// What a program tells the library: a conservation law, as stencils over patches of cells.
#pragma once

#include <hetra/amr/detail/launcher.hpp>
#include <hetra/amr/detail/stencil_code.hpp>
#include <hetra/amr/field.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace hetra::amr {

// A portable kernel whose lambda takes a Cell in place of indices.
template <class Body>
struct Stencil {
  static_assert(std::is_empty_v<Body>, "a stencil cannot capture: pass the value to Patches::run");

  std::string_view name;
  double flops;  // for a cell; only simulations and traces use it
  Body body;
};

template <class Body>
Stencil(std::string_view, double, Body) -> Stencil<Body>;

// A patch's own cells and this many more along each axis, at most Physics::ghost_cells().
struct Region {
  int below = 0;
  int above = 0;
  bool one_plane = false;  // for what does not vary with z
};

inline constexpr Region own_cells{0, 0};
inline constexpr Region own_faces{0, 1};

// Patches of one level that share a device and its launches.
class Patches {
 public:
  struct Inside;
  explicit Patches(Inside& inside) : inside_(inside) {}

  int level() const;
  double time() const;
  double spacing(int axis) const;

  // Undefined values, which last until the function that was given these patches returns.
  Field field(int components = 1);

  // The arguments are numbers, in(field) and out(field). Outside the region, the components that it
  // writes become undefined: it may be called there too, with any values, and must then return.
  template <class Body, class... Args>
  void run(Region region, const Stencil<Body>& stencil, const Args&... args) {
    const Launch own = prepare(region, stencil.flops, (components_of(args) + ... + 0));
    detail::launch<detail::StencilCode<Body>>(*own.site, stencil.name, own.range, own.cost,
                                              *own.table, region.below, region.above, own.is_flat,
                                              own.origin[0], own.origin[1], own.origin[2],
                                              spacing(0), spacing(1), spacing(2), args...);
  }

 private:
  struct Launch {
    const detail::Site* site;
    const detail::Table* table;
    Extent<2> range;
    Cost cost;
    bool is_flat;
    std::array<double, 3> origin;
  };

  Launch prepare(Region region, double flops, Index components);

  template <class T>
  static Index components_of(const T& argument) {
    if constexpr (requires { argument.field; }) return argument.field.buffer.extent(0);
    return 0;
  }

  Inside& inside_;
};

// The law dU/dt + div F(U) = 0. Several threads call these functions at once. To count flops and
// time devices, the set-up also calls them on other meshes, with any state and a dt of 0.
class Physics {
 public:
  virtual ~Physics() = default;

  virtual std::vector<std::string> components() const = 0;
  // How far from a cell the fluxes on its faces read, in all: 1 to 8.
  virtual int ghost_cells() const = 0;

  // Writes the own cells of `state`.
  virtual void initialise(Patches& patches, const Field& state) const = 0;

  // Writes into the own cells of `rate` how many cells a signal crosses in unit time, from which
  // dt = cfl / rate. The patches' time is half of the last step ahead.
  virtual void rates(Patches& patches, const Field& state, const Field& rate) const = 0;
  // If not, `state` is undefined there, and dt is chosen without waiting for the last step.
  virtual bool rates_read_state() const { return true; }

  // Writes a positive value into the own cells of `tags` that need refining, and 0 into the others.
  virtual void tag(Patches& patches, const Field& state, const Field& tags) const = 0;

  // Writes the mean flux from time() to time() + dt through the own faces: that of component n
  // along an axis is component axis * components + n. What it then adds to `state` is a source.
  virtual void fluxes(Patches& patches, double dt, const Field& state, const Field& flux) const = 0;
};

}  // namespace hetra::amr
