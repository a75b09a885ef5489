#pragma once

#include "passes/builder.hpp"

namespace hetra::codegen {

// How each node of a block differs between neighbouring values of an index or a counter.
class Shapes {
 public:
  using IsSource = std::function<bool(Id)>;

  Shapes(const ir::Kernel& kernel, const ir::Block& block, IsSource is_source);
  static IsSource index(const ir::Kernel& kernel, int dimension);

  bool is_source(Id id) const { return is_source_(id); }
  // Of a statement with blocks: all lanes take the same way through it.
  bool is_uniform(Id id) const { return shapes_[index_of(id)] == Shape::uniform; }
  bool is_consecutive(Id id) const { return shapes_[index_of(id)] == Shape::consecutive; }
  // An access whose lanes are neighbours in memory.
  bool is_contiguous(Id id) const;

 private:
  enum class Shape : std::uint8_t { uniform, consecutive, varying };

  void raise(Id id, Shape shape);
  Shape shape_of(const ir::Node& node) const;
  void infer(const ir::Block& block, std::optional<Id> owner, bool is_divergent);

  const ir::Kernel& kernel_;
  IsSource is_source_;
  std::vector<Shape> shapes_;
  bool changed_ = true;
};

}  // namespace hetra::codegen
