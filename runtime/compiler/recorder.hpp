#pragma once

#include <hetra/detail/symbolic/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/recording.hpp"
#include "ir.hpp"

namespace hetra::detail::symbolic {

// A lambda in the kernel's source that is the code of a block.
using Site = BlockCode::Run;

// A recording normally runs the code of each block once. A probe runs one site's code another
// number of times, and keeps the last run. Or it tells one call of k::exit_if that its condition
// holds.
struct Probe {
  Site site = nullptr;
  int runs = 1;
  std::optional<std::size_t> exit;
};

// The recorder needs constants of its own, which a replay of the body does not list.
inline bool is_constant_of_body(const ir::Node& node) {
  return node.op == Op::constant && node.parameter == 0;
}

// Builds the IR of one call of a body, with a variable for every symbolic object that it makes.
// It receives the calls of trace.hpp that its thread makes while it exists.
class Recorder {
 public:
  // `signature` has the name, rank and parameters.
  Recorder(ir::Kernel signature, Probe probe);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  static Recorder& current();
  void record(void (*body)());

  Id append(ir::Node node);
  Type type_of(Id id) const;
  Cell cell(ir::Node reading);
  Cell variable(Id initial);
  void variables(std::span<const ir::Field> fields, const Id* initial, Cell* cells);
  Cell choice(Id index, std::vector<Cell> cells);
  Id read(Cell cell);
  void write(Op op, Cell cell, Id value);
  Id update(ir::Atomic kind, Cell cell, std::span<const Id> values);
  void nest(ir::Node node, std::span<const BlockCode> blocks);
  void begin_when(Id condition, bool is_exit = false);
  void end_when();
  bool exit_if(Id condition);
  void end_exits();
  void* allocate(std::size_t bytes) { return arena_.allocate(bytes); }
  [[noreturn]] void refuse(std::string_view reason) const;

  const ir::Kernel& kernel() const { return kernel_; }
  const std::vector<ArrayIndex>& array_indices() const { return array_indices_; }
  std::vector<Site> sites() const;
  std::size_t exits() const { return exits_.size(); }
  // Equal for two recordings that are the same outside the blocks of `hidden`'s site and exit.
  std::vector<std::uint64_t> transcript(Probe hidden) const;

 private:
  // A cell is read by a `get`, a `load` or a `get_at`. The last lacks the constant part of its
  // index, which is in its bits. A `select` stands for one of `choices`, by the index that is its
  // operand.
  struct Place {
    ir::Node reading;
    std::vector<Cell> choices;
  };
  struct OpenBlock {
    std::size_t serial = 0;
    Id owner{};
    ir::Block nodes;
    bool is_exit = false;
  };

  [[noreturn]] void refuse_escape() const;
  void require_visible(Id id) const;
  void require_assignable(Id variable) const;
  const Place& place_of(Cell cell) const;
  Id own_index(std::uint64_t value);
  ir::Node access_to(Cell cell);
  void close_block();
  void dispatch(Id index, std::span<const Cell> choices, std::size_t first,
                const std::function<void(Cell)>& use);
  Id value_by_choice(Cell cell, const std::function<Id(Cell)>& use);
  void transcribe(const ir::Block& block, Probe hidden, std::vector<std::uint64_t>& numbers,
                  std::vector<std::uint64_t>& words) const;

  ir::Kernel kernel_;
  Probe probe_;
  Recorder* outer_;
  std::vector<OpenBlock> open_;     // innermost last; the kernel's body is not among them
  std::size_t serials_ = 0;         // blocks opened so far
  std::vector<std::size_t> homes_;  // for each node, the serial of the block that can see it
  std::vector<Place> cells_;
  std::vector<ArrayIndex> array_indices_;
  std::vector<Id> exits_;                             // the `when` of each
  std::map<std::pair<Id, std::size_t>, Site> sites_;  // by node and position among its blocks
  std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace hetra::detail::symbolic
