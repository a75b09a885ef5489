#include "apps/amr/wind.hpp"

#include "amr/problems/godunov.hpp"

namespace hetra::test {
namespace {

using amr::Field;
using amr::Patches;

constexpr amr::Stencil constant{"constant", 1,
                                [](auto cell, auto value, auto to) { to(cell) = value; }};

constexpr amr::Stencil blow{"blow", 1, [](auto face, auto x, auto y, auto z, auto velocity) {
                              velocity(face, 0) = x;
                              velocity(face, 1) = y;
                              velocity(face, 2) = z;
                            }};

struct WindPhysics final : amr::Physics, Wind {
  explicit WindPhysics(const Wind& wind) : Wind(wind) {}

  std::vector<std::string> components() const override { return {"phi"}; }
  int ghost_cells() const override { return ghosts; }

  void initialise(Patches& patches, const Field& state) const override {
    constexpr amr::Stencil start{"start", 1, [](auto cell, auto ramp, auto phi) {
                                   const auto& [x, y, z] = cell.centre;
                                   phi(cell) =
                                       k::select(ramp, ramp_at(x, y, z), ripple_at(x, y, z));
                                 }};
    patches.run(amr::own_cells, start, is_ramp, out(state));
  }
  void rates(Patches& patches, const Field& /*state*/, const Field& rate) const override {
    patches.run(amr::own_cells, constant, std::abs(speed[0]) / patches.spacing(0), out(rate));
  }
  void tag(Patches& patches, const Field& /*state*/, const Field& tags) const override {
    constexpr amr::Stencil middle{
        "middle", 1, [](auto cell, auto reach, auto tagged) {
          const auto& [x, y, z] = cell.centre;
          tagged(cell) = k::max(k::abs(x - 0.5), k::max(k::abs(y - 0.5), k::abs(z - 0.5))) < reach;
        }};
    patches.run(amr::own_cells, middle, patches.time() < refined_from ? 0.0 : 0.04, out(tags));
  }
  void fluxes(Patches& patches, double dt, const Field& state, const Field& flux) const override {
    const Field velocity = patches.field(3);
    patches.run({1, 1}, blow, speed[0], speed[1], speed[2], out(velocity));
    amr::Godunov<3>::fluxes(patches, dt, state, velocity, flux);
  }
};

}  // namespace

std::shared_ptr<const amr::Physics> physics_of(const Wind& wind) {
  return std::make_shared<WindPhysics>(wind);
}

}  // namespace hetra::test
