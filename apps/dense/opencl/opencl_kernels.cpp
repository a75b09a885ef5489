// Tile kernels on CLBlast, and in OpenCL C for what it lacks.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>
#include <fmt/core.h>

#include <memory>

#include "kernels_by_queue.hpp"

namespace hetra::dense {
namespace {

// Every launch has groups of this size, since PoCL compiles again for each new one.
constexpr std::size_t group_size = 64;
constexpr Index largest_order = 32;

// CLBlast's trsm inverts diagonal blocks, which is not backward stable, so this substitutes.
constexpr const char* opencl_source = R"(
#define TILE(name) __global T* name, long name##_at, long name##_down, long name##_across
#define AT(name, i, j) name[name##_at + (i) * name##_down + (j) * name##_across]

#if COMPLEX
#define CONJUGATE_IF(wanted, a) ((wanted) ? (T)((a).x, -(a).y) : (a))
#define IS_ZERO(a) ((a).x == 0 && (a).y == 0)
T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
// Scaled, so that no square overflows.
T over(T a, T b) {
  const T unit = b / fmax(fabs(b.x), fabs(b.y));
  return times(a, CONJUGATE_IF(1, unit)) / (unit.x * b.x + unit.y * b.y);
}
#else
#define CONJUGATE_IF(wanted, a) (a)
#define IS_ZERO(a) ((a) == 0)
T times(T a, T b) { return a * b; }
T over(T a, T b) { return a / b; }
#endif

__kernel void substitute(T alpha, TILE(a), int is_lower, int has_ones, TILE(b), long order,
                         long count, int conjugates) {
  const long j = get_global_id(0);
  if (j >= count) return;
  for (long step = 0; step < order; ++step) {
    const long i = is_lower ? step : order - 1 - step;
    T x = times(alpha, AT(b, i, j));
    for (long k = is_lower ? 0 : i + 1; k < (is_lower ? i : order); ++k) {
      x -= times(CONJUGATE_IF(conjugates, AT(a, i, k)), AT(b, k, j));
    }
    AT(b, i, j) = has_ones ? x : over(x, CONJUGATE_IF(conjugates, AT(a, i, i)));
  }
}

__kernel void combine(T from, T to, T shift, TILE(x), TILE(y), long rows, long count,
                      int conjugates) {
  const long item = get_global_id(0);
  if (item >= count) return;
  const long i = item % rows, j = item / rows;
  if (!IS_ZERO(from)) shift += times(from, CONJUGATE_IF(conjugates, AT(x, i, j)));
  if (!IS_ZERO(to)) shift += times(to, AT(y, i, j));
  AT(y, i, j) = shift;
}

// A group has a column, and does GROUP / 2 exchanges at once: each item follows one of their rows
// back to where its value starts.
__kernel void swap_rows(TILE(a), __global const int* pivots, long pivots_at, int count, int first) {
  const long j = get_group_id(0);
  const int item = get_local_id(0);
  pivots += pivots_at;
  for (int start = 0; start < count; start += GROUP / 2) {
    const int end = min(count, start + GROUP / 2);
    const int own = min(start + item / 2, end - 1);
    const int target = item % 2 == 0 ? own : pivots[own] - 1 - first;
    int source = target;
    for (int i = end - 1; i >= start; --i) {
      const int other = pivots[i] - 1 - first;
      source = source == i ? other : source == other ? i : source;
    }
    const T value = AT(a, source, j);
    barrier(CLK_GLOBAL_MEM_FENCE);
    AT(a, target, j) = value;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

__kernel void swap_between(TILE(a), TILE(b), int rows, int cols, __global const int* pivots,
                           long pivots_at, int count, int first) {
  const long j = get_global_id(0);
  if (j >= cols) return;
  for (int i = 0; i < count; ++i) {
    const int other = pivots[pivots_at + i] - 1 - first;
    if (other < 0 || other >= rows) continue;
    const T value = AT(a, i, j);
    AT(a, i, j) = AT(b, other, j);
    AT(b, other, j) = value;
  }
}
)";

template <class Status>
void require(Status status, const char* call) {
  if (static_cast<int>(status) == 0) return;
  throw DeviceError(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
}

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};
using OwnedKernel = std::unique_ptr<_cl_kernel, Releaser<clReleaseKernel>>;
using OwnedProgram = std::unique_ptr<_cl_program, Releaser<clReleaseProgram>>;

clblast::Transpose transpose_for(bool is_transposed, bool is_conjugated) {
  using enum clblast::Transpose;
  return is_conjugated ? kConjugate : is_transposed ? kYes : kNo;
}

void require_32_bits(const auto&... tiles) {
  if (((tiles.offset + (tiles.is_transposed ? tiles.rows : tiles.cols) * tiles.ld > INT32_MAX) ||
       ...)) {
    throw DeviceError("CLBlast cannot index more than 2^31 elements: lower --device-memory");
  }
}

template <class T>
class OpenClKernels final : public Kernels<T> {
 public:
  explicit OpenClKernels(cl_command_queue queue) : queue_(queue) {
    cl_context context = nullptr;
    require(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                  static_cast<void*>(&context), nullptr),
            "clGetCommandQueueInfo");
    const bool is_double = !is_single<T>;
    const char* sources[]{is_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "\n",
                          opencl_source};
    cl_int status = CL_SUCCESS;
    const OwnedProgram program(clCreateProgramWithSource(context, 2, sources, nullptr, &status));
    require(status, "clCreateProgramWithSource");
    const auto options =
        fmt::format("-DT={}{} -DCOMPLEX={:d} -DGROUP={}", is_double ? "double" : "float",
                    is_complex<T> ? "2" : "", is_complex<T>, group_size);
    require(clBuildProgram(program.get(), 0, nullptr, options.c_str(), nullptr, nullptr),
            "clBuildProgram");
    const auto kernel = [&](const char* name) {
      OwnedKernel made(clCreateKernel(program.get(), name, &status));
      require(status, "clCreateKernel");
      return made;
    };
    substitute_ = kernel("substitute");
    combine_ = kernel("combine");
    swap_rows_ = kernel("swap_rows");
    swap_between_ = kernel("swap_between");
  }

  void gemm(T alpha, const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) override {
    require_32_bits(a, b, c);
    require(
        clblast::Gemm(clblast::Layout::kColMajor, transpose_for(a.is_transposed, a.is_conjugated),
                      transpose_for(b.is_transposed, b.is_conjugated), c.rows, c.cols, a.cols,
                      alpha, a.memory, a.offset, a.ld, b.memory, b.offset, b.ld, beta, c.memory,
                      c.offset, c.ld, &queue_),
        "CLBlast's gemm");
  }

  void syrk(const Tile<T>& a, const Tile<T>& c) override {
    require_32_bits(a, c);
    const auto call = [&](auto routine) {
      require(routine(clblast::Layout::kColMajor,
                      c.is_transposed ? clblast::Triangle::kUpper : clblast::Triangle::kLower,
                      transpose_for(a.is_transposed, a.is_conjugated), c.rows, a.cols, -1, a.memory,
                      a.offset, a.ld, 1, c.memory, c.offset, c.ld, &queue_, nullptr),
              "CLBlast's syrk or herk");
    };
    if constexpr (is_complex<T>) {
      call(clblast::Herk<RealOf<T>>);
    } else {
      call(clblast::Syrk<T>);
    }
  }

  void trmm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    require_32_bits(a.tile, b);
    const TriangularCall call(a, b);
    require(clblast::Trmm(clblast::Layout::kColMajor,
                          call.is_right ? clblast::Side::kRight : clblast::Side::kLeft,
                          call.is_lower ? clblast::Triangle::kLower : clblast::Triangle::kUpper,
                          transpose_for(call.is_adjoint, call.is_adjoint && is_complex<T>),
                          call.has_ones ? clblast::Diagonal::kUnit : clblast::Diagonal::kNonUnit,
                          call.m, call.n, alpha, a.tile.memory, a.tile.offset, a.tile.ld, b.memory,
                          b.offset, b.ld, &queue_),
            "CLBlast's trmm");
  }

  void trsm(T alpha, const Triangular<T>& a, const Tile<T>& b) override {
    launch(substitute_, b.cols, alpha, a.tile, cl_int{a.is_lower}, cl_int{a.diagonal}, b, b.rows,
           b.cols, cl_int{a.tile.is_conjugated != b.is_conjugated});
  }
  Index largest_trsm() const override { return largest_order; }

  void combine(Combination<T> how, const Tile<T>& source, const Tile<T>& target) override {
    const Index count = target.rows * target.cols;
    launch(combine_, count, how.source_weight, how.target_weight, how.constant, source, target,
           target.rows, count, cl_int{source.is_conjugated != target.is_conjugated});
  }

  void swap_rows(const Tile<T>& a, const Tile<Pivot>& pivots, Index first) override {
    launch(swap_rows_, a.cols * Index{group_size}, a, pivots.memory, pivots.offset,
           static_cast<cl_int>(pivots.rows), static_cast<cl_int>(first));
  }
  void swap_between(const Tile<T>& a, const Tile<T>& b, const Tile<Pivot>& pivots,
                    Index first) override {
    launch(swap_between_, a.cols, a, b, static_cast<cl_int>(b.rows), static_cast<cl_int>(a.cols),
           pivots.memory, pivots.offset, static_cast<cl_int>(pivots.rows),
           static_cast<cl_int>(first));
  }

 private:
  template <class... Arguments>
  void launch(const OwnedKernel& kernel, Index items, const Arguments&... arguments) {
    cl_uint place = 0;
    const auto set = [&]<class Value>(const Value& value) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the pointer that it is
      require(
          clSetKernelArg(kernel.get(), place++, sizeof(Value), static_cast<const void*>(&value)),
          "clSetKernelArg");
    };
    const auto add = [&]<class Argument>(const Argument& argument) {
      if constexpr (std::is_same_v<Argument, Tile<T>>) {
        set(argument.memory);
        for (const Index at : {argument.offset, argument.row_step(), argument.col_step()}) set(at);
      } else {
        set(argument);
      }
    };
    (add(arguments), ...);
    const std::size_t size = (items + group_size - 1) / group_size * group_size;
    require(clEnqueueNDRangeKernel(queue_, kernel.get(), 1, nullptr, &size, &group_size, 0, nullptr,
                                   nullptr),
            "clEnqueueNDRangeKernel");
  }

  cl_command_queue queue_;
  OwnedKernel substitute_;
  OwnedKernel combine_;
  OwnedKernel swap_rows_;
  OwnedKernel swap_between_;
};

}  // namespace
}  // namespace hetra::dense

extern "C" hetra::dense::Module<hetra::OpenClQueue>* hetra_dense_module() {
  return new hetra::dense::KernelsByQueue<hetra::OpenClQueue, hetra::dense::OpenClKernels>;
}
