// The steps of a body, which go to this thread's recording or replay.
#pragma once

#include <hetra/detail/symbolic/operation.hpp>

#include <cstddef>
#include <cstdint>
#include <hetra/detail/symbolic/replay.hpp>
#include <initializer_list>
#include <span>

namespace hetra::detail::symbolic {

using ir::Id;
using ir::Op;
using ir::Type;

// Where a symbolic value lives: a local variable, or an element of a view.
enum class Cell : std::uint32_t {};

// The code of a block, which the recorder may run any number of times.
struct BlockCode {
  // `counter` is the node that owns the block. The function's address identifies the source.
  using Run = void (*)(const void* closure, Id counter);

  template <class F>
  explicit BlockCode(const F& code)
      : closure(&code),
        run([](const void* erased, Id counter) { (*static_cast<const F*>(erased))(counter); }) {}

  const void* closure;
  Run run;
};

// Each function throws UsageError if the body breaks a rule of the language.
namespace recorder {

Id constant(Type type, std::uint64_t bits);
Id input(Op op, Type type, int parameter, int part);  // an index, a scalar or an extent
Id apply(Op op, Type result, std::initializer_list<Id> operands);

Cell variable(Id initial);
Cell element(int parameter, int component, std::initializer_list<Id> indices);
// A variable for each of the numbers of a struct or an array.
void variables(std::span<const ir::Field> fields, const Id* initial, Cell* cells);
// The cell `first[stride * index]`, where there are `count` to choose from.
Cell choice(Id index, const Cell* first, std::size_t stride, std::size_t count);
Id read(Cell cell);
void write(Cell cell, Id value);
Id atomic(ir::Atomic kind, Cell cell, std::initializer_list<Id> values);

void nest(Op op, std::initializer_list<Id> operands, std::initializer_list<BlockCode> blocks);
void accumulate(Cell total, Id term);

// What follows runs only if the condition holds, until end_when().
void begin_when(Id condition);
void end_when();
// The rest of the block runs only if the condition fails, until end_exits() or the block's end.
// Returns true in a probe of what the code does where it holds.
bool exit_if(Id condition);
void end_exits();

[[noreturn]] void refuse(const char* reason);

// Room for an object without a destructor, until the recording ends.
void* allocate(std::size_t bytes);

}  // namespace recorder

namespace trace {

inline Id constant(Type type, std::uint64_t bits) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::constant(type, bits);
  replay->constant(bits);
  return replay->effect<Id>(Op::constant, type);
}

inline Id input(Op op, Type type, int parameter, int part) {
  Replay* const replay = Replay::active();
  return replay ? Replay::name_of<Id>(op, parameter, part)
                : recorder::input(op, type, parameter, part);
}

inline Id apply(Op op, Type result, std::initializer_list<Id> operands) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::apply(op, result, operands);
  return Replay::name_of<Id>(op, result, Replay::name_of_list(operands));
}

inline Cell variable(Id initial) {
  Replay* const replay = Replay::active();
  return replay ? static_cast<Cell>(initial) : recorder::variable(initial);
}

inline Cell element(int parameter, int component, std::initializer_list<Id> indices) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::element(parameter, component, indices);
  return Replay::name_of<Cell>(Op::load, parameter, component, Replay::name_of_list(indices));
}

inline Id read(Cell cell) {
  Replay* const replay = Replay::active();
  return replay ? static_cast<Id>(cell) : recorder::read(cell);
}

// Returns the cell's name from now on. In a replay, that tells apart variables that began alike.
inline Cell write(Cell cell, Id value) {
  if (Replay* const replay = Replay::active()) return replay->effect<Cell>(Op::set, cell, value);
  recorder::write(cell, value);
  return cell;
}

inline void update(const void* value) {
  const Replay* const replay = Replay::active();
  if (replay != nullptr && replay->on_update != nullptr) replay->on_update(value);
}

inline Id atomic(ir::Atomic kind, Cell cell, std::initializer_list<Id> values) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::atomic(kind, cell, values);
  return replay->effect<Id>(Op::atomic, kind, cell, Replay::name_of_list(values));
}

// Each block gets the node that owns it, which for a loop is the counter.
template <class... Blocks>
void nest(Op op, std::initializer_list<Id> operands, const Blocks&... blocks) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::nest(op, operands, {BlockCode(blocks)...});
  ++replay->branches;
  const Id owner = replay->effect<Id>(op, Replay::name_of_list(operands));
  ((blocks(owner), replay->effect(owner)), ...);
}

inline void accumulate(Cell total, Id term) {
  Replay* const replay = Replay::active();
  replay ? replay->effect(Op::accumulate, total, term) : recorder::accumulate(total, term);
}

inline void exit_unless(Id condition) {
  Replay* const replay = Replay::active();
  replay ? replay->effect(Op::exit_unless, condition)
         : void(recorder::apply(Op::exit_unless, Type::boolean, {condition}));
}

inline void variables(std::span<const ir::Field> fields, const Id* initial, Cell* cells) {
  if (Replay::active() == nullptr) return recorder::variables(fields, initial, cells);
  for (std::size_t at = 0; at < fields.size(); ++at) cells[at] = static_cast<Cell>(initial[at]);
}

inline Cell choice(Id index, const Cell* first, std::size_t stride, std::size_t count) {
  if (Replay::active() == nullptr) return recorder::choice(index, first, stride, count);
  return Replay::name_of<Cell>(Op::get_at, index, first[0], first[stride * (count - 1)], count);
}

inline void begin_when(Id condition) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::begin_when(condition);
  ++replay->branches;
  replay->effect(Op::when, condition);
}

inline void end_when() {
  Replay* const replay = Replay::active();
  replay ? replay->effect(Op::when) : recorder::end_when();
}

inline bool exit_if(Id condition) {
  Replay* const replay = Replay::active();
  if (replay == nullptr) return recorder::exit_if(condition);
  ++replay->branches;
  replay->effect(Op::logical_not, condition);
  return false;
}

inline void end_exits() {
  if (Replay::active() == nullptr) recorder::end_exits();
}

template <class Element>
void* allocate() {
  static_assert(sizeof(Element) <= Replay::largest_element);
  Replay* const replay = Replay::active();
  return replay ? replay->allocate(sizeof(Element)) : recorder::allocate(sizeof(Element));
}

}  // namespace trace
}  // namespace hetra::detail::symbolic
