// What a kind of device has to do on tiles. On an accelerator each call only enqueues.
#pragma once

#include <hetra/error.hpp>

#include <cstdint>
#include <functional>

#include "tile.hpp"

namespace hetra::dense {

using Pivot = std::int32_t;

// target = source_weight * source + target_weight * target + constant. A tile whose weight is 0 is
// not read. The numbers are real unless the target is as stored.
template <class T>
struct Combination {
  T source_weight = 0;
  T target_weight = 0;
  T constant = 0;
};

// No tile that these get is empty.
template <class T>
class Kernels {
 public:
  virtual ~Kernels() = default;

  // c = alpha a b + beta c, where c is as stored, and neither a nor b is only conjugated.
  virtual void gemm(T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) = 0;
  // The lower triangle of c loses a a^H.
  virtual void syrk(const Tile<T>& a, const Tile<T>& c) = 0;
  // b = alpha a b, for a real alpha, as in the next.
  virtual void trmm(T alpha, const Triangular<T>& a, const Tile<T>& b) = 0;
  // b = alpha a^-1 b, for an order of at most largest_trsm().
  virtual void trsm(T alpha, const Triangular<T>& a, const Tile<T>& b) = 0;
  virtual Index largest_trsm() const = 0;
  virtual void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) = 0;
  // Exchanges row i with the one that pivots(i) names, in turn. Row 0 of `a`, which is not
  // transposed, is row `first` of the matrix, counted from 0.
  virtual void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) = 0;
  // The same for those pivots that name a row of `b`, which starts at row `first` and may be `a`.
  virtual void swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                            Index first) = 0;

  // LAPACK's routines, which no task asks of OpenCL. Pivots are counted as for swap_rows.
  virtual void potrf(const Tile<T>& /*a*/, const Tile<Pivot>& /*info*/) { refuse(); }
  virtual void getrf(const Tile<T>& /*a*/, const Tile<Pivot>& /*pivots*/, Index /*first*/) {
    refuse();
  }
  virtual void geqrf(const Tile<T>& /*a*/, const Tile<T>& /*tau*/) { refuse(); }
  // Whether those two are best given a whole panel, and not its inner blocks.
  virtual bool takes_whole_panels() const { return false; }

 private:
  [[noreturn]] static void refuse() { throw DeviceError("this device has no LAPACK"); }
};

template <class T>
using Body = std::function<void(Kernels<T>&)>;

// An accelerator's kernels are in a module, so that only a program that has such a device loads its
// libraries. The module exports `hetra_dense_module`, which returns a new one of these.
template <class Queue>
class Module {
 public:
  virtual ~Module() = default;
  virtual void run(Queue queue, const Body<float>& body) = 0;
  virtual void run(Queue queue, const Body<double>& body) = 0;
  virtual void run(Queue queue, const Body<std::complex<float>>& body) = 0;
  virtual void run(Queue queue, const Body<std::complex<double>>& body) = 0;
};

}  // namespace hetra::dense
