#pragma once

#include <hetra/detail/box3.hpp>
#include <hetra/view.hpp>

#include <cstddef>
#include <vector>

namespace hetra::detail {

// Sees each access to a view. Either call throws UsageError if the access is not allowed.
class ElementSource {
 public:
  virtual ~ElementSource() = default;
  virtual void* element(const Extent3& at) = 0;
  virtual void touch_all() const = 0;
};

// What a generic body gets in checking mode. A parameter declared as View slices the checks off.
template <class T, int Rank>
class CheckedView : public View<T, Rank> {
  using Base = View<T, Rank>;

 public:
  CheckedView(const Base& view, ElementSource* from) : Base(view), source_(from) {}

  T& operator[](Index i) const {
    static_assert(Rank == 1, "index a view of several dimensions as a(i, j)");
    return (*this)(i);
  }

  template <class... I>
    requires(sizeof...(I) == Rank)
  T& operator()(I... indices) const {
    return *static_cast<T*>(source_->element(pad(Extent<Rank>{static_cast<Index>(indices)...}, 0)));
  }

  auto begin() const {
    source_->touch_all();
    return Base::begin();
  }

 private:
  ElementSource* source_;
};

// Bodies name a list's type, as in std::span<const View<double>>, so it has to stay one of those.
template <class T, int Rank>
class CheckedList : public std::vector<View<T, Rank>> {
 public:
  void push_back(const CheckedView<T, Rank>& view) {
    std::vector<View<T, Rank>>::push_back(view);
    checked_.push_back(view);
  }
  const CheckedView<T, Rank>& operator[](std::size_t i) const { return checked_.at(i); }

 private:
  std::vector<CheckedView<T, Rank>> checked_;
};

}  // namespace hetra::detail
