// The CPU code of a portable kernel with reductions. One running total would make each iteration
// wait for the last, and its rounding error would grow with the number of terms.
#pragma once

#include <hetra/detail/binding.hpp>
#include <hetra/detail/chunk_loop.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace hetra::detail {

// Neighbouring iterations reduce into different lanes, which lets the compiler vectorise them.
inline constexpr Index reduction_lanes = 256;
// A lane takes this many terms one after another. Above that, they are combined in pairs.
inline constexpr int rounds_in_block = 32;

// An argument that is not reduced, for both loops below.
template <class Value>
class Unreduced {
 public:
  Unreduced(const Value& value) : value_(value) {}
  const Value& at(Index /*lane*/) const { return value_; }
  void end_block() {}
  void end_iteration() {}
  void finish() {}

 private:
  Value value_;
};

template <class T, int Rank, class Operation>
struct ReducedArgument {
  View<T, Rank> copy;
  Operation operation;
  T identity;
};

template <class T, int Rank, class Operation>
ReducedArgument(View<T, Rank>, Operation, T) -> ReducedArgument<T, Rank, Operation>;

// A reduction into one element.
template <class T, int Rank, class Operation>
class Lanes {
 public:
  Lanes(const ReducedArgument<T, Rank, Operation>& given, Index lanes)
      : given_(given), used_(lanes) {
    std::fill_n(lanes_, used_, given_.identity);
  }

  View<T, Rank> at(Index lane) {
    const auto ones = unpad<Rank>(Extent3{1, 1, 1});
    return {&lanes_[lane], ones, ones};
  }

  // Blocks are paired as the digits of a binary counter carry.
  void end_block() {
    constexpr ir::Combine combine = combine_of<Operation, T>();
    if constexpr (Rounded<T> && combine != ir::Combine::min && combine != ir::Combine::max) {
      T total = fold_lanes();
      int level = 0;
      for (; (blocks_ >> level & 1) != 0; ++level) total = given_.operation(levels_[level], total);
      levels_[level] = total;
      ++blocks_;
      std::fill_n(lanes_, used_, given_.identity);
    }
  }

  void finish() {
    T total = fold_lanes();
    for (int level = 0; blocks_ >> level != 0; ++level) {
      if ((blocks_ >> level & 1) != 0) total = given_.operation(levels_[level], total);
    }
    *given_.copy.data() = given_.operation(*given_.copy.data(), total);
  }

 private:
  T fold_lanes() {
    for (Index left = used_; left > 1; left -= left / 2) {
      const T* const upper = lanes_ + left - left / 2;
      loop_over<true>(0, left / 2,
                      [&](Index l) { lanes_[l] = given_.operation(lanes_[l], upper[l]); });
    }
    return lanes_[0];
  }

  alignas(64) T lanes_[reduction_lanes];
  T levels_[60];  // levels_[l] holds 2^l blocks, if bit l of `blocks_` is set
  ReducedArgument<T, Rank, Operation> given_;
  Index used_;
  std::uint64_t blocks_ = 0;
};

// Keeps the sums in an array accurate. Once an element has taken a block of terms, their sum moves
// to a second array, and only the rounding error of that addition stays behind.
template <class Real>
class BlockSums {
 public:
  BlockSums(Real* copy, Index elements, Index parts);

  void count(Index element) {
    if (++terms_[static_cast<std::size_t>(element)] == 2 * rounds_in_block) mark_full(element);
  }
  // Only between iterations, when the body holds no value that it has read.
  void move_full() {
    if (!full_.empty()) [[unlikely]]
      move_marked();
  }
  void finish();

 private:
  void mark_full(Index element);
  void move_marked();

  Real* copy_;
  Index parts_;
  std::vector<std::uint16_t> terms_;
  std::vector<Index> full_;
  std::vector<Real> moved_;
};

extern template class BlockSums<float>;
extern template class BlockSums<double>;

template <class T, int Rank>
class CountingView : public View<T, Rank> {
 public:
  CountingView(const View<T, Rank>& view, BlockSums<RealPart<T>>& sums)
      : View<T, Rank>(view), sums_(&sums) {}

  T& operator[](Index i) const { return (*this)(i); }

  template <class... I>
  T& operator()(I... indices) const {
    T& element = View<T, Rank>::operator()(static_cast<Index>(indices)...);
    sums_->count(&element - this->data());
    return element;
  }

 private:
  BlockSums<RealPart<T>>* sums_;
};

// A floating-point sum into an array.
template <class T, int Rank>
class SummedArray {
 public:
  explicit SummedArray(const View<T, Rank>& copy)
      : copy_(copy), sums_(reinterpret_cast<RealPart<T>*>(copy.data()), copy.size(), parts_in<T>) {}

  CountingView<T, Rank> at(Index /*lane*/) { return {copy_, sums_}; }
  void end_iteration() { sums_.move_full(); }
  void finish() { sums_.finish(); }

 private:
  View<T, Rank> copy_;
  BlockSums<RealPart<T>> sums_;
};

template <class Value>
Unreduced<Value> in_lanes(const Value& value, Index /*lanes*/) {
  return {value};
}

template <class T, int Rank, class Operation>
Lanes<T, Rank, Operation> in_lanes(const ReducedArgument<T, Rank, Operation>& given, Index lanes) {
  return {given, lanes};
}

template <class Value>
Unreduced<Value> in_memory(const Value& value) {
  return {value};
}

template <class T, int Rank, class Operation>
auto in_memory(const ReducedArgument<T, Rank, Operation>& given) {
  if constexpr (RoundedSum<Operation, T>) {
    return SummedArray<T, Rank>(given.copy);
  } else {
    return Unreduced<View<T, Rank>>(given.copy);
  }
}

// g++ cannot see that a body with an array to reduce into never gets the lanes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
// For a chunk that is not empty, where every reduction has one element.
template <class Body, int Rank, class... Arguments>
void reduce_in_lanes(const Box<Rank>& chunk, const Arguments&... arguments) {
  run_vectorised([=] {
    const Index begin = chunk.lo[Rank - 1];
    const Index end = chunk.hi[Rank - 1];
    [&](auto&&... kept) {
      int rounds = 0;
      for_each_row(chunk, [&](auto... row) {
        for (Index first = begin, count = 0; first < end; first += count) {
          count = std::min(reduction_lanes, end - first);
          loop_over<true>(0, count,
                          [&](Index lane) { Body{}(row..., first + lane, kept.at(lane)...); });
          rounds = (rounds + 1) % rounds_in_block;
          if (rounds == 0) (kept.end_block(), ...);
        }
      });
      (kept.finish(), ...);
    }(in_lanes(arguments, std::min(reduction_lanes, end - begin))...);
  });
}
#pragma GCC diagnostic pop

template <class Body, int Rank, class... Arguments>
void reduce_in_memory(const Box<Rank>& chunk, const Arguments&... arguments) {
  run_vectorised<false>([=] {
    [&](auto&&... kept) {
      for_each_row(chunk, [&](auto... row) {
        for (Index last = chunk.lo[Rank - 1]; last < chunk.hi[Rank - 1]; ++last) {
          Body{}(row..., +last, kept.at(0)...);
          (kept.end_iteration(), ...);
        }
      });
      (kept.finish(), ...);
    }(in_memory(arguments)...);
  });
}

}  // namespace hetra::detail
