#include "cpu/serial_blas.hpp"

#include <hetra/dense/solver.hpp>

#include <mutex>

// Weak, since the system or the program may choose the BLAS after this is built.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] int omp_get_max_threads();
[[gnu::weak]] void omp_set_num_threads(int);
[[gnu::weak]] int MKL_Set_Num_Threads_Local(int);
}
// NOLINTEND(readability-identifier-naming)

namespace hetra::dense {
namespace {

std::mutex openblas_mutex;
int openblas_users = 0;
int openblas_threads = 1;
thread_local int guards_of_thread = 0;

}  // namespace

bool is_inside_tile() { return guards_of_thread > 0; }

SerialBlas::SerialBlas() {
  ++guards_of_thread;
  if (omp_get_max_threads != nullptr) {
    openmp_threads_ = omp_get_max_threads();
    omp_set_num_threads(1);
  }
  if (MKL_Set_Num_Threads_Local != nullptr) mkl_threads_ = MKL_Set_Num_Threads_Local(1);
  if (openblas_get_num_threads == nullptr) return;
  const std::scoped_lock lock(openblas_mutex);
  if (openblas_users++ > 0) return;
  openblas_threads = openblas_get_num_threads();
  if (openblas_threads > 1) openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  --guards_of_thread;
  if (openblas_get_num_threads != nullptr) {
    const std::scoped_lock lock(openblas_mutex);
    if (--openblas_users == 0 && openblas_threads > 1) openblas_set_num_threads(openblas_threads);
  }
  if (MKL_Set_Num_Threads_Local != nullptr) MKL_Set_Num_Threads_Local(mkl_threads_);
  if (omp_get_max_threads != nullptr) omp_set_num_threads(openmp_threads_);
}

}  // namespace hetra::dense
