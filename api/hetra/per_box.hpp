// Lists for a launch over many boxes, each with buffers of its own.
#pragma once

#include <hetra/access.hpp>
#include <hetra/detail/submission.hpp>
#include <hetra/error.hpp>

#include <span>
#include <string>
#include <vector>

namespace hetra {
namespace detail {

template <class T>
struct PerBox {
  std::span<const T> values;
  SourceLine where;
};

template <class T, int Rank>
std::vector<Access<T, Rank>> accesses_to(const auto& buffers, Mode mode) {
  std::vector<Access<T, Rank>> accesses;
  accesses.reserve(buffers.size());
  for (const auto& buffer : buffers) accesses.push_back({buffer, mode});
  return accesses;
}

template <class T, int Rank>
std::vector<Access<T, Rank>> writing(const std::vector<Buffer<T, Rank>>& buffers, Mode mode) {
  static_assert(!std::is_const_v<T>, "a buffer of const elements can only be accessed with in()");
  return accesses_to<T, Rank>(buffers, mode);
}

// What one of the boxes gets of an argument, and how many boxes that is for: -1 for any number.
template <class Argument>
struct BoxArgument {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is an argument of parallel_for
  static const Argument& of(const Argument& common, std::size_t /*box*/) { return common; }
  static Index boxes(const Argument& /*common*/) { return -1; }
};

template <class T, int Rank>
struct BoxArgument<std::vector<Access<T, Rank>>> {
  using List = std::vector<Access<T, Rank>>;
  static const Access<T, Rank>& of(const List& list, std::size_t box) { return list[box]; }
  static Index boxes(const List& list) { return std::ssize(list); }
};

template <class T>
struct BoxArgument<PerBox<T>> {
  static const T& of(const PerBox<T>& list, std::size_t box) { return list.values[box]; }
  static Index boxes(const PerBox<T>& list) { return std::ssize(list.values); }
};

// Throws UsageError unless each of the counts is `boxes` or -1.
void require_one_for_each_box(const Label& label, Index boxes, std::initializer_list<Index> counts);
bool groups_boxes(Core& core);
// As if one after another.
void hand_over(Core& core, const Label& label, std::vector<Submission>&& boxes);

// Adds the box's number to a UsageError of `work`.
template <class Work>
auto for_box(std::size_t box, const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError("box " + std::to_string(box) + ": " + error.what());
  }
}

}  // namespace detail

// As the range of parallel_for, a list of boxes. As an argument, a value for each of those.
template <class T>
detail::PerBox<T> per_box(const std::vector<T>& values,
                          detail::SourceLine where = {__builtin_FILE(), __builtin_LINE()}) {
  return {values, where};
}

// A task gets a std::vector of views for one of these. In a launch over boxes, each box gets its
// own view.
template <class T, int Rank>
std::vector<Access<const T, Rank>> in(const std::vector<Buffer<T, Rank>>& buffers) {
  return detail::accesses_to<const T, Rank>(buffers, Mode::in);
}

template <class T, int Rank>
std::vector<Access<T, Rank>> out(const std::vector<Buffer<T, Rank>>& buffers) {
  return detail::writing(buffers, Mode::out);
}

template <class T, int Rank>
std::vector<Access<T, Rank>> overwrite(const std::vector<Buffer<T, Rank>>& buffers) {
  return detail::writing(buffers, Mode::overwrite);
}

template <class T, int Rank>
std::vector<Access<T, Rank>> inout(const std::vector<Buffer<T, Rank>>& buffers) {
  return detail::writing(buffers, Mode::inout);
}

}  // namespace hetra
