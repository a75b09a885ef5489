#pragma once

#include <hetra/detail/box3.hpp>
#include <hetra/view.hpp>

#include <cstddef>
#include <vector>

namespace hetra::detail {

class AccessChecker;

// Throws UsageError if the element may not be touched.
void check_element(AccessChecker& checker, const Extent3& at);
void check_every_element(AccessChecker& checker);

// What a generic body gets in checking mode. A parameter declared as View slices the checks off.
template <class T, int Rank>
class CheckedView : public View<T, Rank> {
  using Base = View<T, Rank>;

 public:
  CheckedView(const Base& view, AccessChecker* checker) : Base(view), checker_(checker) {}

  T& operator[](Index i) const {
    static_assert(Rank == 1, "index a view of several dimensions as a(i, j)");
    return (*this)(i);
  }

  template <class... I>
    requires(sizeof...(I) == Rank)
  T& operator()(I... indices) const {
    check_element(*checker_, pad(Extent<Rank>{static_cast<Index>(indices)...}, 0));
    return Base::operator()(static_cast<Index>(indices)...);
  }

  auto begin() const {
    check_every_element(*checker_);
    return Base::begin();
  }

 private:
  AccessChecker* checker_;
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
