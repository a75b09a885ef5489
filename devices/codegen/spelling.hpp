// All that differs between OpenCL C and CUDA C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "codegen/codegen.hpp"
#include "ir.hpp"

namespace hetra::codegen {

class Spelling {
 public:
  explicit Spelling(Dialect dialect) : cuda_(dialect == Dialect::cuda) {}

  std::string_view type(ir::Type type) const;
  // OpenCL C has no bool in memory or among a kernel's parameters.
  std::string_view stored_type(ir::Type stored) const;
  std::string pointer(ir::Type element, bool writable, bool restricted) const;
  std::string constant(ir::Type of, std::uint64_t bits) const;
  std::string function(ir::Op op, ir::Type operands) const;

  // Empty if the dialect needs none.
  std::string_view enable_double() const;
  // What comes before the entry's name.
  std::string declaration(std::size_t group) const;

  // Expressions of the index type. Axis 0 is x.
  std::string global_id() const;
  std::string local_id() const;
  std::string group_id(int axis) const;
  std::string group_count(int axis) const;

 private:
  std::string floating_constant(ir::Type of, std::uint64_t bits) const;

  bool cuda_;
};

}  // namespace hetra::codegen
