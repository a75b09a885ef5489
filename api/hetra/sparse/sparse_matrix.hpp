#pragma once

#include <hetra/buffer.hpp>
#include <hetra/future.hpp>
#include <hetra/sparse/csr.hpp>

#include <memory>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

// A matrix that a runtime multiplies by, on all of its devices. Each device receives only the rows
// that it is given, and keeps them.
template <Scalar T>
class SparseMatrix {
 public:
  // `csr` is not copied: it must not change while this lives, and must outlive the next wait().
  // Throws UsageError if its arrays do not describe a matrix.
  SparseMatrix(Runtime& runtime, const Csr<T>& csr);
  SparseMatrix(Runtime& runtime, Csr<T>&& csr) = delete;

  Index rows() const;
  Index cols() const;

  // Submits y = A x. Throws UsageError if the sizes do not match, or if x and y overlap.
  Future<> multiply(const Buffer<const T>& x, const Buffer<T>& y) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace hetra::sparse
