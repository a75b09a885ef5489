// Appends to the kernel that this thread is recording. Each function throws UsageError if the body
// breaks a rule of the language.
#pragma once

#include <hetra/detail/symbolic/operation.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>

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

namespace trace {

Id constant(Type type, std::uint64_t bits);
Id input(Op op, Type type, int parameter, int part);  // an index, a scalar or an extent
Id apply(Op op, Type result, std::initializer_list<Id> operands);
Id convert(Type type, Id value);

Cell variable(Id initial);
Cell element(int parameter, int component, std::initializer_list<Id> indices);
Id read(Cell cell);
void write(Cell cell, Id value);
Id atomic(ir::Atomic kind, Cell cell, std::initializer_list<Id> values);

void nest(Op op, std::initializer_list<Id> operands, std::initializer_list<BlockCode> blocks);
void accumulate(Cell total, Id term);
void exit_unless(Id condition);

// Room for an object without a destructor, until the recording ends.
void* allocate(std::size_t bytes);

}  // namespace trace
}  // namespace hetra::detail::symbolic
