#pragma once

#include <hetra/box.hpp>
#include <hetra/error.hpp>

#include <string>

namespace hetra::dense {

// The matrix is not positive definite, is singular, or gave a value that is not finite.
class Breakdown : public Error {
 public:
  Breakdown(const std::string& message, Index column) : Error(message), column_(column) {}

  Index column() const { return column_; }  // counted from 1

 private:
  Index column_;
};

}  // namespace hetra::dense
