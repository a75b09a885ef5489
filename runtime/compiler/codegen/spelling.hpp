// All that differs between OpenCL C and CUDA C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "codegen/codegen.hpp"
#include "ir.hpp"
#include "text.hpp"

namespace hetra::codegen {

class Spelling {
 public:
  Spelling(DeviceKind kind, bool has_narrow_indices)
      : cuda_(kind == DeviceKind::cuda),
        index_(has_narrow_indices ? ir::Type::i32 : ir::Type::i64) {}

  bool is_cuda() const { return cuda_; }
  ir::Type index_type() const { return index_; }
  std::string_view index() const { return type(index_); }

  std::string_view type(ir::Type type) const;
  std::string type(ir::Type element, int lanes) const;
  std::string bit_cast(ir::Type to, ir::Type from, const std::string& value) const;
  // OpenCL C has no bool in memory or among a kernel's parameters.
  std::string_view stored_type(ir::Type stored) const;
  std::string pointer(std::string_view element, bool writable, bool restricted) const;
  std::string constant(ir::Type of, std::uint64_t bits) const;
  std::string function(ir::Op op, ir::Type operands) const;

  // Empty if the dialect needs none.
  std::string_view enable_double() const;
  // Lets a product fuse with a sum in a later statement, as NVRTC and g++ do unasked.
  std::string_view enable_fusing() const {
    return cuda_ ? "" : "#ifdef __clang__\n#pragma clang fp contract(fast)\n#endif";
  }
  // For the next loop, if it runs about once. Unrolled, it would divide to count its trips, and
  // take the registers of several bodies.
  void forbid_unrolling(Text& text) const {
    if (cuda_) text.line("#pragma unroll 1");
  }
  // What comes before the entry's name.
  std::string declaration(std::size_t group) const;
  std::string_view helper() const { return cuda_ ? "__device__ " : ""; }
  std::string_view local() const { return cuda_ ? "__shared__" : "__local"; }
  std::string_view barrier() const {
    return cuda_ ? "__syncthreads()" : "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
  }

  // Expressions of the index type. Axis 0 is x.
  std::string global_id() const;
  std::string local_id() const;
  std::string group_id(int axis) const;
  std::string group_count(int axis) const;

 private:
  std::string floating_constant(ir::Type of, std::uint64_t bits) const;

  bool cuda_;
  ir::Type index_;
};

}  // namespace hetra::codegen
