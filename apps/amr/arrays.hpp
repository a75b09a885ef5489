// The library's buffers, and how a sequence is given any number of them.
#pragma once

#include <hetra/amr/field.hpp>
#include <hetra/placement.hpp>

#include <vector>

namespace hetra::amr {

using Array = Buffer<double, 2>;  // by component and cell
using Arrays = std::vector<Array>;

// What the body of a sequence gets for its Accesses.
using Locals = std::vector<Local<double, 2>>;

class Accesses {
 public:
  // Returns the array's place among the body's Locals.
  std::size_t add(const Array& array, Mode mode) {
    list_.push_back({array, mode});
    return list_.size() - 1;
  }
  const std::vector<Access<double, 2>>& list() const { return list_; }

 private:
  std::vector<Access<double, 2>> list_;
};

}  // namespace hetra::amr
