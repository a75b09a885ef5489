#pragma once

#include <hetra/amr/field.hpp>

#include <array>
#include <vector>

#include "window.hpp"

namespace hetra::amr {

// The own cells of one patch.
struct UpdateRow {
  TableBox box;
  Strided stored;
  Strided padded;
};
HETRA_STRUCT(UpdateRow, box, stored, padded);

// `stored` fields have no ghost cells, and `padded` ones are those that stencils get.
class UpdateList {
 public:
  UpdateList() = default;
  explicit UpdateList(std::vector<UpdateRow> rows) : table_(std::move(rows)) {}

  // Takes the differences of the fluxes along each axis, times that axis's weight, from `state`.
  // The weight of z is 0 in two dimensions. `to` gets `start` moved by `part` of the way to that.
  void run(Sequence& sequence, const Field& to, const Field& start, double part, const Field& state,
           const Field& flux, std::array<double, 3> weights) const;

  // For padded fields.
  void clear(Sequence& sequence, const Field& field) const;
  void add(Sequence& sequence, const Field& to, double weight, const Field& from) const;

 private:
  Cost cost_for(const Field& field, double flops, double accesses) const;

  BoxTable<UpdateRow> table_;
};

}  // namespace hetra::amr
