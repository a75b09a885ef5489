// Stencils, and the cells that the functions of Physics run them on.
#pragma once

#include <hetra/amr/detail/stencil_code.hpp>
#include <hetra/amr/field.hpp>

#include <string_view>

namespace hetra::amr {

// A portable kernel whose lambda takes a Cell, or at a boundary a Ghost, in place of indices.
template <class Body>
struct Stencil {
  static_assert(std::is_empty_v<Body>, "a stencil cannot capture: pass the value to Patches::run");

  std::string_view name;
  double flops;  // for a cell; only first guesses, simulations and traces use it
  Body body;
};

template <class Body>
Stencil(std::string_view, double, Body) -> Stencil<Body>;

// A patch's own cells and this many more along each axis, at most Physics::ghost_cells().
struct Region {
  int below = 0;
  int above = 0;
  bool one_plane = false;  // for what does not vary with z

  auto operator<=>(const Region&) const = default;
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

  // Calls the stencil once for each cell of the region. The arguments are numbers, structs,
  // in(field) and out(field). Throws UsageError if it would reach past the ghost cells, or past a
  // field's components.
  template <class Body, class... Args>
  void run(Region region, const Stencil<Body>& stencil, const Args&... args) {
    detail::with_call<detail::StencilCode<Body, false>>(
        [&](const auto& call) { run_call(region, call); }, stencil.name, stencil.flops, args...);
  }

 private:
  void run_call(Region region, const detail::StencilCall& call);

  Inside& inside_;
};

// One of the domain's four or six.
struct Side {
  int axis = 0;
  bool is_high = false;

  bool operator==(const Side&) const = default;
};

// The ghost cells of some patches that lie beyond one side of the domain.
class Ghosts {
 public:
  Ghosts(Patches::Inside& inside, Side side, const detail::StencilTable& table)
      : inside_(inside), side_(side), table_(table) {}

  Side side() const { return side_; }
  int level() const { return Patches(inside_).level(); }
  double time() const { return Patches(inside_).time(); }
  double spacing(int axis) const { return Patches(inside_).spacing(axis); }

  // Calls the stencil once for each, with a Ghost. It may touch that cell, and read its `mirror`,
  // `last` and `before_last`. Throws UsageError if it moves from those.
  template <class Body, class... Args>
  void run(const Stencil<Body>& stencil, const Args&... args) {
    detail::with_call<detail::StencilCode<Body, true>>([&](const auto& call) { run_call(call); },
                                                       stencil.name, stencil.flops, args...);
  }

 private:
  void run_call(const detail::StencilCall& call);

  Patches::Inside& inside_;
  Side side_;
  const detail::StencilTable& table_;
};

}  // namespace hetra::amr
