#pragma once

#include <hetra/detail/symbolic/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ir.hpp"

namespace hetra::detail::symbolic {

// A lambda in the kernel's source that is the code of a block.
using Site = BlockCode::Run;

// A recording normally runs the code of each block once. A probe runs one site's code another
// number of times, and keeps the last run.
struct Probe {
  Site site = nullptr;
  int runs = 1;
};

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

  Id append(ir::Node node);
  Type type_of(Id id) const;
  Cell cell(ir::Node reading);
  Id read(Cell cell);
  void write(Op op, Cell cell, Id value);
  Id update(ir::Atomic kind, Cell cell, std::span<const Id> values);
  void nest(ir::Node node, std::span<const BlockCode> blocks);
  void* allocate(std::size_t bytes) { return arena_.allocate(bytes); }
  [[noreturn]] void refuse(std::string_view reason) const;

  const ir::Kernel& kernel() const { return kernel_; }
  std::vector<Site> sites() const;
  // Equal for two recordings that are the same outside the blocks of `hidden`.
  std::vector<std::uint64_t> transcript(Site hidden) const;

 private:
  struct OpenBlock {
    std::size_t serial = 0;
    Id owner{};
    ir::Block nodes;
  };

  void require_visible(Id id) const;
  void require_assignable(Id variable) const;
  const ir::Node& reading_of(Cell cell) const;
  void transcribe(const ir::Block& block, Site hidden, std::vector<std::uint64_t>& numbers,
                  std::vector<std::uint64_t>& words) const;

  ir::Kernel kernel_;
  Probe probe_;
  Recorder* outer_;
  std::vector<OpenBlock> open_;     // innermost last; the kernel's body is not among them
  std::size_t serials_ = 0;         // blocks opened so far
  std::vector<std::size_t> homes_;  // for each node, the serial of the block that can see it
  std::vector<ir::Node> cells_;     // for each cell, the `get` or `load` that reads it
  std::map<std::pair<Id, std::size_t>, Site> sites_;  // by node and position among its blocks
  std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace hetra::detail::symbolic
