// What the passes write IR with. A pass reads one kernel and builds another.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir.hpp"

#include <hetra/box.hpp>

namespace hetra::codegen {

using ir::Id;
using ir::Op;
using ir::Type;

// The values of Op::grid, which the loops around a body provide.
enum class Grid : std::uint8_t {
  local_id,
  group_id,
  group_count,
  tile_begin,  // the group's first index
  in_range,    // whether the item has an iteration, in a body that the whole group runs
  phase,
  first_listed,  // the entry of the worklist at which a child grid starts
};

// In Node::bits of a loop that is not worth unrolling.
inline constexpr std::uint64_t stays_rolled = 1;
// The same, where the device's compiler should not unroll it either.
inline constexpr std::uint64_t runs_about_once = 2;

class Builder {
 public:
  using Code = std::function<void()>;

  // Starts with the name and the parameters of `like`.
  explicit Builder(const ir::Kernel& like);
  // Without what nothing uses.
  ir::Kernel finish();

  const ir::Node& operator[](Id id) const { return kernel_[id]; }
  Id emit(ir::Node node);
  // fill(block, id) emits each of its blocks.
  Id nest(ir::Node node, std::size_t blocks, const std::function<void(std::size_t, Id)>& fill);

  Id constant(Type type, Index value);
  Id index(Index value) { return constant(Type::i64, value); }
  Id grid(Grid value, int dimension = 0);
  Id convert(Type type, Id value);
  // An operator or a comparison. Adding 0 and multiplying by 1 emit nothing.
  Id apply(Op op, Id a, Id b);
  Id apply(Op op, Id a, Index b) { return apply(op, a, constant(kernel_[a].type, b)); }
  Id select(Id condition, Id a, Id b);
  Id zero(Type type, int lanes = 1);

  Id variable(Id initial);
  Id get(Id variable);
  void set(Id variable, Id value);

  int array(ir::ParameterKind kind, Type type, Index elements);
  Id load(int array, Id at);
  void store(int array, Id at, Id value);
  Id atomic(ir::Atomic kind, int array, Id at, Id value);
  Id fetch_add(int array, Id at, Id value) { return atomic(ir::Atomic::add, array, at, value); }

  void barrier() { emit({.op = Op::barrier}); }
  void when(Id condition, const Code& then, const Code& otherwise = {});
  // `kind` gives the operation and the bits.
  void loop(ir::Node kind, Id begin, Id end, std::optional<Id> step,
            const std::function<void(Id)>& body);

 private:
  ir::Kernel kernel_;
  std::vector<ir::Block> open_;
};

// Copies nodes into a builder, any number of times.
class Cloner {
 public:
  Cloner(const ir::Kernel& source, Builder& builder)
      : from(source), to(builder), made_(source.nodes.size()) {}

  // The latest copy of a node, which later copies get as their operand.
  Id& operator[](Id id) { return made_[index_of(id)]; }

  void block(std::span<const Id> nodes);
  // Without asking `replace` about this node, though it is asked about those inside.
  void copy(Id id);

  const ir::Kernel& from;
  Builder& to;
  // Returns true if it has emitted something in the node's place.
  std::function<bool(Id)> replace;

 private:
  std::vector<Id> made_;
};

// Whether `holds` for a node of the block, at any depth.
bool any_node(const ir::Kernel& kernel, const ir::Block& block,
              const std::function<bool(const ir::Node&)>& holds);

// The nodes from outside the block that it uses, each once.
std::vector<Id> inputs_of(const ir::Kernel& kernel, const ir::Block& block);

// Whether a value follows from constants, scalars and extents alone.
bool is_launch_wide(const ir::Kernel& kernel, Id id);

}  // namespace hetra::codegen
