// The symbolic stand-ins for structs, arrays and enums. Each consists of a cell for each of its
// numbers and nothing else, so one loop copies or assigns any of them.
#pragma once

#include <hetra/box.hpp>
#include <hetra/detail/local_array.hpp>
#include <hetra/detail/symbolic/operators.hpp>
#include <hetra/detail/symbolic/shape.hpp>

#include <cstring>
#include <new>
#include <span>

namespace hetra::detail::symbolic {

template <class T>
concept DataOperand = KernelData<Native<T>>;

template <class Source, class T>
concept ShapedAs = is_same_shape<Native<Source>, T>();

template <class T>
using Cells = std::array<Cell, count_numbers<T>()>;

template <class T>
Cells<T> cells_of(const Value<T>& value) {
  static_assert(sizeof value == sizeof(Cells<T>));
  Cells<T> cells;
  std::memcpy(cells.data(), static_cast<const void*>(&value), sizeof value);
  return cells;
}

template <class Source>
[[gnu::noinline]] auto read_numbers(const Source& source) {
  std::array<Id, count_numbers<Native<Source>>()> ids;
  if constexpr (Symbolic<Source>) {
    const auto cells = cells_of(source);
    for (std::size_t at = 0; at < ids.size(); ++at) ids[at] = trace::read(cells[at]);
  } else {
    for (std::size_t at = 0; const ir::Field& field : fields_of<Source>)
      ids[at++] = trace::constant(field.type, extended_bits(field, &source));
  }
  return ids;
}

// New variables, which start with the numbers of `source`.
template <class Source>
[[gnu::noinline]] auto copy_numbers(const Source& source) {
  Cells<Native<Source>> cells;
  trace::variables(fields_of<Native<Source>>, read_numbers(source).data(), cells.data());
  return cells;
}

template <class T, class Source>
[[gnu::noinline]] void assign_numbers(Value<T>& target, const Source& source) {
  const auto ids = read_numbers(source);
  Cells<T> cells = cells_of(target);
  for (std::size_t at = 0; at < ids.size(); ++at) cells[at] = trace::write(cells[at], ids[at]);
  std::memcpy(static_cast<void*>(&target), cells.data(), sizeof target);
}

inline CellReader& as_lvalue(CellReader&& reader) { return reader; }

// A true reference, to an object that the recording keeps. With a temporary proxy, `auto old =
// y[i]` could not be told from `auto&& r = y[i]`, and std::swap would not compile.
template <class T>
Value<T>& reference_to(const Cells<T>& cells) {
  CellReader reader{cells.data()};
  return *new (trace::allocate<Value<T>>()) Value<T>(reader);
}

// It has no members but those of T, so that no name of theirs is hidden.
template <KernelStruct T>
class Value<T> : public StructOf<T>::SymbolicMembers {
  using HetraMembers = typename StructOf<T>::SymbolicMembers;

 public:
  using HetraMembers::HetraMembers;  // from cells, and from a value for each member
  Value() : Value(T{}) {}
  Value(const T& source) : HetraMembers(as_lvalue(CellReader{copy_numbers(source).data()})) {}
  Value(const Value& source) : HetraMembers(as_lvalue(CellReader{copy_numbers(source).data()})) {}

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it records loads and stores
  Value& operator=(const Value& source) { return assign_numbers(*this, source), *this; }
  template <ShapedAs<T> Source>
  Value& operator=(const Source& source) {
    return assign_numbers(*this, source), *this;
  }
  template <ShapedAs<T> Source>
  auto operator=(const Source& /*source*/) const  // NOLINT(misc-unconventional-assign-operator)
  {
    static_assert(mistake<Source>, HETRA_CANNOT_WRITE);
  }

  // Exists only so that the compiler's error says what to write.
  operator T() const {
    static_assert(never<T>,
                  "in a portable kernel, a struct that depends on the arguments is not of your own "
                  "type: declare it `auto`, and give your own functions `auto` parameters");
    return {};
  }
};

template <class T>
  requires std::is_enum_v<T>
class Value<T> {
 public:
  using Number = std::underlying_type_t<T>;

  Value(T source = {}) : number_(static_cast<Number>(source)) {}
  explicit Value(CellReader& cells) : number_(cells) {}
  template <RealOperand Source>
  explicit Value(const Source& number) : number_(number) {}

  template <KernelReal To>
  explicit operator Value<To>() const {
    return number_;
  }

  friend Value<bool> operator==(const Value& a, const Value& b) { return a.number_ == b.number_; }
  friend Value<bool> operator!=(const Value& a, const Value& b) { return a.number_ != b.number_; }

 private:
  Value<Number> number_;
};

template <ArrayType T>
class Value<T> {
  using Part = typename ArrayOf<T>::Element;
  static constexpr std::size_t count = ArrayOf<T>::size;

 public:
  explicit Value(CellReader& cells) {
    for (Value<Part>& element : elements_) new (&element) Value<Part>(cells);
  }
  Value() : Value(std::array<Part, count>{}) {}
  // Natively `auto y = p.x` makes a pointer of a plain array, through which the original changes.
  Value(const Value& source)
      : Value(as_lvalue(
            CellReader{(std::is_array_v<T> ? cells_of(source) : copy_numbers(source)).data()})) {}
  template <ShapedAs<T> Source>
  Value(const Source& source) : Value(as_lvalue(CellReader{copy_numbers(source).data()})) {}
  template <class... Sources>
    requires(sizeof...(Sources) == count && (DataOperand<Sources> && ...))
  Value(Sources... sources) : Value() {
    std::size_t at = 0;
    ((elements_[at++] = sources), ...);
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it records loads and stores
  Value& operator=(const Value& source) { return assign(source); }
  template <ShapedAs<T> Source>
  Value& operator=(const Source& source) {
    return assign(source);
  }

  template <IntegerOperand I>
  Value<Part>& operator[](const I& index) {
    if constexpr (Symbolic<I>) {
      const Id chosen = read_as<Index>(index);
      const Cells<T> all = cells_of(*this);
      Cells<Part> cells;
      for (std::size_t at = 0; at < cells.size(); ++at)
        cells[at] = trace::choice(chosen, &all[at], cells.size(), count);
      return reference_to<Part>(cells);
    } else {
      if (static_cast<std::size_t>(index) >= count) refuse_index(index, count);
      return elements_[index];
    }
  }
  template <IntegerOperand I>
  const Value<Part>& operator[](const I& index) const {
    return const_cast<Value&>(*this)[index];
  }

  static constexpr std::size_t size() { return count; }
  Value<Part>* begin() { return elements_; }
  Value<Part>* end() { return elements_ + count; }
  const Value<Part>* begin() const { return elements_; }
  const Value<Part>* end() const { return elements_ + count; }
  template <class Source>
  void fill(const Source& source) {
    const Value<Part> value(source);
    for (Value<Part>& element : elements_) element = value;
  }

 private:
  template <class Source>
  Value& assign(const Source& source) {
    static_assert(!std::is_array_v<T>, "a plain array cannot be assigned: assign its elements");
    assign_numbers(*this, source);
    return *this;
  }

  // A union, so that the constructor can make the elements in a loop.
  union {
    Value<Part> elements_[count];
  };
};

}  // namespace hetra::detail::symbolic
