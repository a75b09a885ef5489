// What a task or kernel sees of a buffer. A view owns nothing, and also works in CUDA device code.
#pragma once

#include <hetra/box.hpp>

#include <cstddef>
#include <type_traits>

namespace hetra {

template <class T, int Rank = 1>
class View;

namespace detail {

// Visits the elements of a strided view row by row.
template <class T, int Rank>
class RowMajorIterator {
 public:
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;

  RowMajorIterator() = default;
  RowMajorIterator(const View<T, Rank>& view, Index first) : view_(view) { at_[0] = first; }

  T& operator*() const {
    Index offset = 0;
    for (int d = 0; d < Rank; ++d) offset += at_[d] * view_.stride(d);
    return view_.data()[offset];
  }
  RowMajorIterator& operator++() {
    int d = Rank - 1;
    while (++at_[d] == view_.extent(d) && d > 0) at_[d--] = 0;
    return *this;
  }
  RowMajorIterator operator++(int) {
    auto before = *this;
    ++*this;
    return before;
  }
  bool operator==(const RowMajorIterator& other) const { return at_ == other.at_; }

 private:
  View<T, Rank> view_;
  Extent<Rank> at_;
};

}  // namespace detail

template <class T, int Rank>
class View {
 public:
  using value_type = std::remove_const_t<T>;

  View() = default;
  // `strides` counts elements, and its last entry is 1.
  HETRA_HOST_DEVICE View(T* data, Extent<Rank> extent, Extent<Rank> strides)
      : data_(data), extent_(extent), strides_(strides) {}
  // A template, or nvcc would warn that a view of const elements converts to itself.
  template <class Mutable>
    requires std::is_same_v<Mutable, T>
  HETRA_HOST_DEVICE operator View<const Mutable, Rank>() const {
    return {data_, extent_, strides_};
  }

  HETRA_HOST_DEVICE T& operator[](Index i) const {
    static_assert(Rank == 1, "index a view of several dimensions as a(i, j)");
    return data_[i];
  }
  HETRA_HOST_DEVICE T& operator()(Index i) const
    requires(Rank == 1)
  {
    return data_[i];
  }
  HETRA_HOST_DEVICE T& operator()(Index i, Index j) const
    requires(Rank == 2)
  {
    return data_[i * strides_[0] + j];
  }
  HETRA_HOST_DEVICE T& operator()(Index i, Index j, Index k) const
    requires(Rank == 3)
  {
    return data_[i * strides_[0] + j * strides_[1] + k];
  }

  HETRA_HOST_DEVICE T* data() const { return data_; }
  HETRA_HOST_DEVICE Index size() const { return extent_.size(); }
  HETRA_HOST_DEVICE Extent<Rank> extent() const { return extent_; }
  HETRA_HOST_DEVICE Index extent(int dimension) const { return extent_[dimension]; }
  // The distance in elements between neighbours along `dimension`.
  HETRA_HOST_DEVICE Index stride(int dimension) const { return strides_[dimension]; }

  auto begin() const {
    if constexpr (Rank == 1) {
      return data_;
    } else {
      return detail::RowMajorIterator<T, Rank>(*this, 0);
    }
  }
  auto end() const {
    if constexpr (Rank == 1) {
      return data_ + extent_[0];
    } else {
      return detail::RowMajorIterator<T, Rank>(*this, size() == 0 ? 0 : extent_[0]);
    }
  }

 private:
  T* data_ = nullptr;
  Extent<Rank> extent_;
  Extent<Rank> strides_;
};

}  // namespace hetra
