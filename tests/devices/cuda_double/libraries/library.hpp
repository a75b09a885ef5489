// What the doubles of cuBLAS and cuSOLVER share: handles, and work on matrices in device memory.
#pragma once

#include <cuComplex.h>

#include <algorithm>
#include <complex>
#include <initializer_list>
#include <set>
#include <string>
#include <thread>

#include "../machine.hpp"

namespace hetra::test::cuda {

struct LibraryHandle : Object {
  CUstream stream = nullptr;
  std::set<std::string> routines_loaded;
};

// The same numbers in the type that LAPACK is declared with.
template <class T>
auto* plain(T* numbers) {
  using Bare = std::remove_const_t<T>;
  using Own = std::conditional_t<
      std::is_same_v<Bare, cuComplex>, std::complex<float>,
      std::conditional_t<std::is_same_v<Bare, cuDoubleComplex>, std::complex<double>, Bare>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Own, Own>*>(numbers);
}

// A column-major matrix that a routine is given.
struct Operand {
  template <class T>
  Operand(const T* data, int row_count, int col_count, int leading)
      : address(reinterpret_cast<CUdeviceptr>(data)),
        element_size(sizeof(T)),
        rows(row_count),
        cols(col_count),
        ld(leading) {}

  CUdeviceptr address;
  std::size_t element_size;
  int rows;
  int cols;
  int ld;
};

inline bool create_handle(const char* name, void* handle) {
  std::this_thread::sleep_for(machine().settings.library_start_time);
  return machine().call(name, Needs::working_context, [&] {
    if (machine().free_memory() < machine().settings.library_memory)
      throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
    *static_cast<void**>(handle) = machine().make<LibraryHandle>().get();
  }) == CUDA_SUCCESS;
}

inline bool destroy_handle(const char* name, const void* handle) {
  return machine().call(name, Needs::context, [&] {
    machine().objects.erase(machine().get<LibraryHandle>(handle).get());
  }) == CUDA_SUCCESS;
}

inline bool set_stream(const char* name, const void* handle, CUstream stream) {
  return machine().call(name, Needs::working_context, [&] {
    machine().get<Stream>(stream);
    machine().get<LibraryHandle>(handle)->stream = stream;
  }) == CUDA_SUCCESS;
}

// Like the real libraries, it loads each routine when that is first called.
inline bool enqueue_routine(const char* name, const void* handle,
                            std::initializer_list<Operand> operands, std::function<void()> work) {
  Machine& m = machine();
  bool is_first = false;
  const CUresult result = m.call(name, Needs::working_context, [&] {
    const auto library = m.get<LibraryHandle>(handle);
    m.require(library->stream != nullptr, "the handle has been given a stream");
    Allocations uses;
    for (const Operand& a : operands) {
      m.require(a.rows >= 0 && a.cols >= 0, "no size is negative");
      m.require(a.ld >= std::max(1, a.rows), "a leading dimension is at least the rows");
      if (a.rows == 0 || a.cols == 0) continue;
      const std::size_t elements = static_cast<std::size_t>(a.cols - 1) * a.ld + a.rows;
      const auto allocation = m.allocation_at(a.address, elements * a.element_size);
      m.require(allocation && !allocation->pinned && allocation->context == m.current(),
                "a matrix lies within an allocation on the handle's GPU");
      uses.push_back(allocation);
    }
    m.push(library->stream, {std::move(work), true, uses});
    is_first = library->routines_loaded.insert(name).second;
  });
  if (is_first) std::this_thread::sleep_for(m.settings.routine_load_time);
  return result == CUDA_SUCCESS;
}

}  // namespace hetra::test::cuda
