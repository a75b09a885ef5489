#include "compiler/recorder.hpp"

#include <fmt/core.h>
#include <hetra/error.hpp>

#include <algorithm>

namespace hetra::detail::symbolic {
namespace {

// About 15,000 operations, which a device's compiler already needs many seconds for.
constexpr std::size_t node_limit = std::size_t{1} << 16;

thread_local Recorder* active = nullptr;

}  // namespace

Recorder::Recorder(ir::Kernel signature, Probe probe)
    : kernel_(std::move(signature)), probe_(probe), outer_(std::exchange(active, this)) {}

Recorder::~Recorder() { active = outer_; }

Recorder& Recorder::current() {
  if (active == nullptr) throw UsageError("a kernel's value is used outside the kernel's body");
  return *active;
}

void Recorder::record(void (*body)()) {
  body();
  end_exits();
}

void Recorder::refuse(std::string_view reason) const {
  throw UsageError(fmt::format("kernel '{}': {}", kernel_.name, reason));
}

void Recorder::refuse_escape() const {
  refuse(
      "a value is used outside the body of the k::when, k::select or loop that made it; declare a "
      "variable before that body with k::var, and assign to it");
}

void Recorder::require_visible(Id id) const {
  if (index_of(id) >= homes_.size()) refuse_escape();
  const std::size_t home = homes_[index_of(id)];
  if (home != 0 && std::ranges::find(open_, home, &OpenBlock::serial) == open_.end()) {
    refuse_escape();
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
  if (probe_.exit && *probe_.exit < exits_.size() && !open_.empty() &&
      open_.back().owner == exits_[*probe_.exit]) {
    refuse(
        "k::exit_if must be used as `if (k::exit_if(c)) return;`, directly in the kernel's lambda, "
        "a "
        "branch of k::when or a loop's body, and as `return k::stop;` in a body that returns a "
        "k::Stop; a loop around it needs bounds that depend on the arguments, as in "
        "k::loop(0, k::var(i, 9), ...)");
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

void Recorder::nest(ir::Node node, std::span<const BlockCode> blocks) {
  const Id id = append(std::move(node));
  for (const BlockCode& code : blocks) {
    sites_[{id, kernel_[id].blocks.size()}] = code.run;
    ir::Block kept;
    for (int runs = code.run == probe_.site ? probe_.runs : 1; runs > 0; --runs) {
      open_.push_back({.serial = ++serials_, .owner = id});
      homes_[index_of(id)] = serials_;  // a loop's counter is visible only inside it
      code.run(code.closure, id);
      end_exits();
      kept = std::move(open_.back().nodes);
      open_.pop_back();
    }
    kernel_[id].blocks.push_back(std::move(kept));
  }
}

void Recorder::begin_when(Id condition, bool is_exit) {
  const Id id = append({.op = Op::when, .operands = {condition}, .blocks = {{}, {}}});
  open_.push_back({.serial = ++serials_, .owner = id, .is_exit = is_exit});
}

void Recorder::close_block() {
  kernel_[open_.back().owner].blocks[0] = std::move(open_.back().nodes);
  open_.pop_back();
}

void Recorder::end_when() {
  end_exits();
  close_block();
}

bool Recorder::exit_if(Id condition) {
  // Compilers limit how deeply blocks nest.
  constexpr std::size_t deepest = 100;
  if (open_.size() >= deepest)
    refuse("it has more than 100 exits in a row; make a k::loop of them");
  begin_when(append({.op = Op::logical_not, .operands = {condition}}), true);
  exits_.push_back(open_.back().owner);
  return probe_.exit == exits_.size() - 1;
}

void Recorder::end_exits() {
  while (!open_.empty() && open_.back().is_exit) close_block();
}

std::vector<Site> Recorder::sites() const {
  std::vector<Site> distinct;
  for (const auto& [block, site] : sites_) {
    if (std::ranges::find(distinct, site) == distinct.end()) distinct.push_back(site);
  }
  return distinct;
}

std::vector<std::uint64_t> Recorder::transcript(Probe hidden) const {
  std::vector<std::uint64_t> numbers(kernel_.nodes.size());
  std::vector<std::uint64_t> words;
  transcribe(kernel_.body, hidden, numbers, words);
  return words;
}

// A node is named by its place in the transcript, because a probe shifts the ids.
void Recorder::transcribe(const ir::Block& block, Probe hidden, std::vector<std::uint64_t>& numbers,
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
      const auto site = sites_.find({id, b});
      const bool is_hidden = site != sites_.end() ? site->second == hidden.site
                                                  : hidden.exit && id == exits_.at(*hidden.exit);
      if (!is_hidden) transcribe(node.blocks[b], hidden, numbers, words);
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

Cell variable(Id initial) { return Recorder::current().variable(initial); }

void variables(std::span<const ir::Field> fields, const Id* initial, Cell* cells) {
  Recorder::current().variables(fields, initial, cells);
}

Cell choice(Id index, const Cell* first, std::size_t stride, std::size_t count) {
  std::vector<Cell> cells(count);
  for (std::size_t at = 0; at < count; ++at) cells[at] = first[at * stride];
  return Recorder::current().choice(index, std::move(cells));
}

Cell element(int parameter, int component, std::initializer_list<Id> indices) {
  Recorder& current = Recorder::current();
  const Type type =
      field_of(current.kernel().parameters[static_cast<std::size_t>(parameter)], component).type;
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

void begin_when(Id condition) { Recorder::current().begin_when(condition); }
void end_when() { Recorder::current().end_when(); }
bool exit_if(Id condition) { return Recorder::current().exit_if(condition); }
void end_exits() { Recorder::current().end_exits(); }

void refuse(const char* reason) { Recorder::current().refuse(reason); }

void* allocate(std::size_t bytes) { return Recorder::current().allocate(bytes); }

}  // namespace recorder
}  // namespace hetra::detail::symbolic
