#include "compiler/recorder.hpp"

#include <fmt/core.h>
#include <hetra/error.hpp>

#include <algorithm>

namespace hetra::detail::symbolic {
namespace {

// About 15,000 operations, which a device's compiler already needs many seconds for.
constexpr std::size_t node_limit = std::size_t{1} << 16;

constexpr std::string_view escaped =
    "a value is used outside the body of the k::when, k::select or loop that made it; declare a "
    "variable before that body with k::var, and assign to it";

thread_local Recorder* active = nullptr;

}  // namespace

Recorder::Recorder(ir::Kernel signature, Probe probe)
    : kernel_(std::move(signature)), probe_(probe), outer_(std::exchange(active, this)) {}

Recorder::~Recorder() { active = outer_; }

Recorder& Recorder::current() {
  if (active == nullptr) throw UsageError("a kernel's value is used outside the kernel's body");
  return *active;
}

void Recorder::refuse(std::string_view reason) const {
  throw UsageError(fmt::format("kernel '{}': {}", kernel_.name, reason));
}

void Recorder::require_visible(Id id) const {
  if (index_of(id) >= homes_.size()) refuse(escaped);
  const std::size_t home = homes_[index_of(id)];
  if (home != 0 && std::ranges::find(open_, home, &OpenBlock::serial) == open_.end()) {
    refuse(escaped);
  }
}

void Recorder::require_assignable(Id variable) const {
  for (const OpenBlock& block : open_) {
    const Op op = kernel_[block.owner].op;
    if ((op == Op::sum || op == Op::for_each) && variable < block.owner) {
      refuse(
          "the body of k::sum or k::for_each changes a variable from outside it, but its "
          "iterations may run at once; use k::loop");
    }
  }
}

Id Recorder::append(ir::Node node) {
  if (kernel_.nodes.size() >= node_limit * static_cast<std::size_t>(std::max(probe_.runs, 1))) {
    refuse(
        "it is too long, since loops with constant bounds are unrolled; to keep one a loop, write "
        "k::loop(0, k::var(i, 1000), ...)");
  }
  for (const Id operand : node.operands) require_visible(operand);
  const Id id = kernel_.add(std::move(node));
  (open_.empty() ? kernel_.body : open_.back().nodes).push_back(id);
  homes_.push_back(open_.empty() ? 0 : open_.back().serial);
  return id;
}

Type Recorder::type_of(Id id) const {
  require_visible(id);
  return kernel_[id].type;
}

Cell Recorder::cell(ir::Node reading) {
  cells_.push_back(std::move(reading));
  return static_cast<Cell>(cells_.size() - 1);
}

const ir::Node& Recorder::reading_of(Cell cell) const {
  if (static_cast<std::size_t>(cell) >= cells_.size()) refuse(escaped);
  return cells_[static_cast<std::size_t>(cell)];
}

Id Recorder::read(Cell cell) { return append(reading_of(cell)); }

void Recorder::write(Op op, Cell cell, Id value) {
  ir::Node node = reading_of(cell);
  node.op = node.op == Op::load ? Op::store : op;
  if (node.op == Op::set) require_assignable(node.operands[0]);
  node.operands.push_back(value);
  append(std::move(node));
}

Id Recorder::update(ir::Atomic kind, Cell cell, std::span<const Id> values) {
  ir::Node node = reading_of(cell);
  if (node.op != Op::load || kernel_.parameters[static_cast<std::size_t>(node.parameter)].kind !=
                                 ir::ParameterKind::writable) {
    refuse(
        "an atomic takes an element of an out() or inout() argument, as in k::atomic_add(x[i], 1); "
        "a variable or a reduced argument is private, and needs none");
  }
  node.op = Op::atomic;
  node.bits = static_cast<std::uint64_t>(kind);
  node.operands.insert(node.operands.end(), values.begin(), values.end());
  return append(std::move(node));
}

void Recorder::nest(ir::Node node, std::span<const BlockCode> blocks) {
  const Id id = append(std::move(node));
  for (const BlockCode& code : blocks) {
    sites_[{id, kernel_[id].blocks.size()}] = code.run;
    ir::Block kept;
    for (int runs = code.run == probe_.site ? probe_.runs : 1; runs > 0; --runs) {
      open_.push_back({.serial = ++serials_, .owner = id});
      homes_[index_of(id)] = serials_;  // a loop's counter is visible only inside it
      code.run(code.closure, id);
      kept = std::move(open_.back().nodes);
      open_.pop_back();
    }
    kernel_[id].blocks.push_back(std::move(kept));
  }
}

std::vector<Site> Recorder::sites() const {
  std::vector<Site> distinct;
  for (const auto& [block, site] : sites_) {
    if (std::ranges::find(distinct, site) == distinct.end()) distinct.push_back(site);
  }
  return distinct;
}

std::vector<std::uint64_t> Recorder::transcript(Site hidden) const {
  std::vector<std::uint64_t> numbers(kernel_.nodes.size());
  std::vector<std::uint64_t> words;
  transcribe(kernel_.body, hidden, numbers, words);
  return words;
}

// A node is named by its place in the transcript, because a probe shifts the ids.
void Recorder::transcribe(const ir::Block& block, Site hidden, std::vector<std::uint64_t>& numbers,
                          std::vector<std::uint64_t>& words) const {
  words.push_back(block.size());
  for (const Id id : block) {
    const ir::Node& node = kernel_[id];
    numbers[index_of(id)] = words.size();
    words.insert(words.end(),
                 {static_cast<std::uint64_t>(node.op), static_cast<std::uint64_t>(node.type),
                  static_cast<std::uint64_t>(node.parameter), static_cast<std::uint64_t>(node.part),
                  node.bits});
    for (const Id operand : node.operands) words.push_back(numbers[index_of(operand)]);
    for (std::size_t b = 0; b < node.blocks.size(); ++b) {
      if (sites_.at({id, b}) != hidden) transcribe(node.blocks[b], hidden, numbers, words);
    }
  }
}

namespace recorder {

Id constant(Type type, std::uint64_t bits) {
  return Recorder::current().append({.op = Op::constant, .type = type, .bits = bits});
}

Id input(Op op, Type type, int parameter, int part) {
  Recorder& current = Recorder::current();
  if (op == Op::extent) {
    const int rank = current.kernel().parameters[static_cast<std::size_t>(parameter)].rank;
    if (part < 0 || part >= rank) {
      current.refuse(
          fmt::format("argument {} has rank {}, and so no extent({})", parameter + 1, rank, part));
    }
  }
  return current.append({.op = op, .type = type, .parameter = parameter, .part = part});
}

Id apply(Op op, Type result, std::initializer_list<Id> operands) {
  return Recorder::current().append({.op = op, .type = result, .operands = operands});
}

Cell variable(Id initial) {
  Recorder& current = Recorder::current();
  const Type type = current.type_of(initial);
  return current.cell(
      {.op = Op::get, .type = type, .operands = {apply(Op::variable, type, {initial})}});
}

Cell element(int parameter, int component, std::initializer_list<Id> indices) {
  Recorder& current = Recorder::current();
  const Type type = current.kernel().parameters[static_cast<std::size_t>(parameter)].type;
  return current.cell({.op = Op::load,
                       .type = type,
                       .parameter = parameter,
                       .part = component,
                       .operands = indices});
}

Id read(Cell cell) { return Recorder::current().read(cell); }

void write(Cell cell, Id value) { Recorder::current().write(Op::set, cell, value); }

Id atomic(ir::Atomic kind, Cell cell, std::initializer_list<Id> values) {
  return Recorder::current().update(kind, cell, values);
}

void accumulate(Cell total, Id term) { Recorder::current().write(Op::accumulate, total, term); }

void nest(Op op, std::initializer_list<Id> operands, std::initializer_list<BlockCode> blocks) {
  Recorder& current = Recorder::current();
  const Type type = is_counted_loop(op) ? current.type_of(*operands.begin()) : Type::boolean;
  current.nest({.op = op, .type = type, .operands = operands}, blocks);
}

void* allocate(std::size_t bytes) { return Recorder::current().allocate(bytes); }

}  // namespace recorder
}  // namespace hetra::detail::symbolic
