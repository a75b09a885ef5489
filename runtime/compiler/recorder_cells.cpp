// How the recorder reads and writes the places that symbolic values live in.
#include <map>

#include "compiler/recorder.hpp"

namespace hetra::detail::symbolic {

Cell Recorder::cell(ir::Node reading) {
  cells_.push_back({std::move(reading)});
  return static_cast<Cell>(cells_.size() - 1);
}

const Recorder::Place& Recorder::place_of(Cell cell) const {
  if (static_cast<std::size_t>(cell) >= cells_.size()) refuse_escape();
  return cells_[static_cast<std::size_t>(cell)];
}

Cell Recorder::variable(Id initial) {
  const Type type = type_of(initial);
  const Id declared = append({.op = Op::variable, .type = type, .operands = {initial}});
  return cell({.op = Op::get, .type = type, .operands = {declared}});
}

// In a long array, the numbers of each type get an array of the IR, in which the elements then lie
// at equal distances.
void Recorder::variables(std::span<const ir::Field> fields, const Id* initial, Cell* cells) {
  std::map<std::pair<int, Type>, std::vector<std::size_t>> arrays;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].array == 0) {
      cells[at] = variable(initial[at]);
    } else {
      arrays[{fields[at].array, fields[at].type}].push_back(at);
    }
  }
  for (const auto& [key, places] : arrays) {
    const Type type = key.second;
    ir::Node declaration{.op = Op::array, .type = type};
    for (const std::size_t at : places) declaration.operands.push_back(initial[at]);
    const Id declared = append(std::move(declaration));
    for (std::uint64_t offset = 0; const std::size_t at : places)
      cells[at] = cell({.op = Op::get_at, .type = type, .bits = offset++, .operands = {declared}});
  }
}

Id Recorder::own_index(std::uint64_t value) {
  return append({.op = Op::constant, .type = Type::i64, .parameter = 1, .bits = value});
}

Cell Recorder::choice(Id index, std::vector<Cell> cells) {
  array_indices_.push_back({index, cells.size()});
  if (cells.size() == 1) return cells.front();
  ir::Node first = place_of(cells.front()).reading;
  if (first.op != Op::get_at) {
    cells_.push_back(
        {{.op = Op::select, .type = first.type, .operands = {index}}, std::move(cells)});
    return static_cast<Cell>(cells_.size() - 1);
  }
  const auto apply = [&](Op op, Id a, Id b) {
    return append({.op = op, .type = Type::i64, .operands = {a, b}});
  };
  const std::uint64_t stride = place_of(cells[1]).reading.bits - first.bits;
  if (stride != 1) index = apply(Op::multiply, index, own_index(stride));
  if (first.operands.size() > 1) index = apply(Op::add, first.operands[1], index);
  first.operands = {first.operands[0], index};
  return cell(std::move(first));
}

// The node that reads a cell which is no choice.
ir::Node Recorder::access_to(Cell cell) {
  ir::Node node = place_of(cell).reading;
  if (node.op != Op::get_at) return node;
  const std::uint64_t offset = std::exchange(node.bits, 0);
  if (node.operands.size() == 1) {
    node.operands.push_back(own_index(offset));
  } else if (offset != 0) {
    node.operands[1] = append(
        {.op = Op::add, .type = Type::i64, .operands = {node.operands[1], own_index(offset)}});
  }
  return node;
}

// Halves the choices until one is left, so that only the chosen cell is touched.
void Recorder::dispatch(Id index, std::span<const Cell> choices, std::size_t first,
                        const std::function<void(Cell)>& use) {
  if (choices.size() == 1) return use(choices.front());
  const std::size_t half = choices.size() / 2;
  begin_when(append({.op = Op::less, .operands = {index, own_index(first + half)}}));
  dispatch(index, choices.first(half), first, use);
  kernel_[open_.back().owner].blocks[0] = std::exchange(open_.back().nodes, {});
  dispatch(index, choices.subspan(half), first + half, use);
  kernel_[open_.back().owner].blocks[1] = std::move(open_.back().nodes);
  open_.pop_back();
}

Id Recorder::value_by_choice(Cell cell, const std::function<Id(Cell)>& use) {
  const Place place = place_of(cell);
  const Cell result =
      variable(append({.op = Op::constant, .type = place.reading.type, .parameter = 1}));
  dispatch(place.reading.operands[0], place.choices, 0,
           [&](Cell chosen) { write(Op::set, result, use(chosen)); });
  return read(result);
}

Id Recorder::read(Cell cell) {
  if (place_of(cell).choices.empty()) return append(access_to(cell));
  return value_by_choice(cell, [&](Cell chosen) { return read(chosen); });
}

void Recorder::write(Op op, Cell cell, Id value) {
  if (!place_of(cell).choices.empty()) {
    const Place place = place_of(cell);
    return dispatch(place.reading.operands[0], place.choices, 0,
                    [&](Cell chosen) { write(op, chosen, value); });
  }
  ir::Node node = access_to(cell);
  node.op = node.op == Op::load ? Op::store : node.op == Op::get_at ? Op::set_at : op;
  if (node.op == Op::set || node.op == Op::set_at) require_assignable(node.operands[0]);
  node.operands.push_back(value);
  append(std::move(node));
}

Id Recorder::update(ir::Atomic kind, Cell cell, std::span<const Id> values) {
  if (!place_of(cell).choices.empty())
    return value_by_choice(cell, [&](Cell chosen) { return update(kind, chosen, values); });
  ir::Node node = place_of(cell).reading;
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

}  // namespace hetra::detail::symbolic
