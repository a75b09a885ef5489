// Values that have a lane for each of several iterations.
#pragma once

#include "passes/builder.hpp"

namespace hetra::codegen {

struct Spread {
  std::vector<Id> ids;  // one for each lane, or one for all
  bool is_vector = false;
  bool is_consecutive = false;
};

class LaneBuilder {
 public:
  LaneBuilder(Builder& builder, int lanes) : to_(builder), lanes_(lanes) {}

  // Types narrower than int are left to scalars. A vector of bool is a mask.
  static bool fits_vector(Type type) { return type == Type::boolean || size_of(type) >= 4; }
  // Whether the operation has a vector form that cannot trap.
  static bool has_vector_form(const ir::Kernel& kernel, const ir::Node& node);

  Id lane(const Spread& value, int which);
  Id vector(const Spread& value);
  // Emits `node` with these operands: as one vector, or once for each lane.
  Spread apply(ir::Node node, const std::vector<Spread>& operands, bool as_vector);
  Id any(const Spread& mask);

 private:
  Builder& to_;
  int lanes_;
};

}  // namespace hetra::codegen
