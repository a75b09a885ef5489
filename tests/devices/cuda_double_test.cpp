// The double's own execution of kernels: what it computes, and the misuse that it reports.
#include <fmt/core.h>

#include <numeric>

#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "devices/cuda_double/fresh_machine.hpp"

namespace hetra::test {
namespace {

namespace cuda = detail::cuda;
using Order = CudaDouble::Order;

struct Left {
  std::vector<int> numbers;
  std::string violation;
};

// `body` is that of `f(int* a, long long n)`, where `a` has 64 elements that count from 0.
Left run_body(const std::string& body, CudaDouble::Settings settings = {}, unsigned blocks = 1,
              long long n = 0) {
  const FreshMachine machine(settings);
  const std::string image = cuda::compile_image(
      "f",
      fmt::format("extern \"C\" __global__ void __launch_bounds__(64) f(int* a, long long n) {{\n"
                  "const int t = threadIdx.x;\n{}\n}}",
                  body),
      90, body.find("<<<") != std::string::npos);
  const cuda::Driver& api = cuda::driver();
  api.cuInit(0);
  // A scalar that is taken for a pointer would be found in the other GPU's memory.
  CUcontext other = nullptr;
  CUdeviceptr elsewhere = 0;
  api.cuDevicePrimaryCtxRetain(&other, 1);
  cuda::release_in(other, [&] { api.cuMemAlloc(&elsewhere, 1 << 26); });

  CUcontext context = nullptr;
  api.cuDevicePrimaryCtxRetain(&context, 0);
  Left left{std::vector<int>(64)};
  {
    const cuda::ContextScope scope(context);
    const auto stream = cuda::make_stream(context);
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CUdeviceptr memory = 0;
    REQUIRE(api.cuModuleLoadData(&module, image.c_str()) == CUDA_SUCCESS);
    api.cuModuleGetFunction(&function, module, "f");
    api.cuMemAlloc(&memory, 64 * sizeof(int));
    int* numbers = reinterpret_cast<int*>(memory);
    std::iota(numbers, numbers + 64, 0);
    void* parameters[]{&memory, &n};
    api.cuLaunchKernel(function, blocks, 1, 1, 64, 1, 1, 0, stream.get(), parameters, nullptr);
    const bool succeeded = api.cuStreamSynchronize(stream.get()) == CUDA_SUCCESS;
    left.numbers.assign(numbers, numbers + 64);
    for (const std::string& violation : machine->take_violations()) left.violation += violation;
    CHECK(succeeded == left.violation.empty());
    api.cuMemFree(memory);
    api.cuModuleUnload(module);
  }
  cuda::release_in(other, [&] { api.cuMemFree(elsewhere); });
  for (const int gpu : {0, 1}) api.cuDevicePrimaryCtxRelease(gpu);
  return left;
}

TEST_CASE("the double runs barriers, shuffles, atomics and child grids", "[.][cuda_double]") {
  const CudaDouble::Settings settings{.order = GENERATE(Order::forward, Order::reverse)};
  const Left mirrored =
      run_body("__shared__ int s[64]; s[t] = a[t]; __syncthreads(); a[t] = s[63 - t];", settings);
  CHECK(mirrored.numbers[3] == 60);
  const Left shifted = run_body("a[t] = __shfl_down_sync(~0U, a[t], 3, 8);", settings);
  CHECK(std::vector(shifted.numbers.begin() + 36, shifted.numbers.begin() + 41) ==
        std::vector{39, 37, 38, 39, 43});
  CHECK(run_body("atomicAdd(a, t);", settings, 3).numbers[0] == 3 * 63 * 32);
  const Left nested = run_body(
      "if (n == 1) atomicAdd(a, 1); else if (t < 2) f<<<5, 3, 0, cudaStreamFireAndForget>>>(a, 1);",
      settings);
  CHECK(nested.numbers[0] == 2 * 5 * 3);
  CHECK((mirrored.violation + shifted.violation + nested.violation).empty());
}

TEST_CASE("the double runs threads and blocks in either order", "[.][cuda_double]") {
  const std::string last_wins = "a[0] = 100 * blockIdx.x + t;";
  CHECK(run_body(last_wins, {.order = Order::forward}, 3).numbers[0] == 263);
  CHECK(run_body(last_wins, {.order = Order::reverse}, 3).numbers[0] == 0);
}

TEST_CASE("the double refuses a child grid once too many are pending", "[.][cuda_double]") {
  const Left left = run_body(
      "if (n == 1) return; f<<<1, 1, 0, cudaStreamFireAndForget>>>(a, 1);\n"
      "if (cudaGetLastError() == cudaSuccess) atomicAdd(a, 1);",
      {.most_pending_children = 5});
  CHECK(left.numbers[0] == 5);
}

TEST_CASE("the double takes no scalar for a pointer", "[.][cuda_double]") {
  const Left left = run_body("a[t] = n;", {}, 1, -1);
  CHECK(left.violation.empty());
  CHECK(left.numbers[7] == -1);
}

TEST_CASE("the double reports a kernel's misuse", "[.][cuda_double]") {
  const auto [body, rule] = GENERATE(table<std::string, std::string>({
      {"if (t < 5) __syncthreads();", "all threads of a block reach the barrier"},
      {"if (t < 5) __syncthreads();\nelse __syncthreads();", "reach the barrier in line"},
      {"__shared__ int s[64]; s[t] = 0; __syncthreads(); s[t] = t; a[t] = s[63 - t];",
       "a barrier comes between"},
      {"__shared__ int s[1]; if (t == 0) s[0] = 0; __syncthreads(); atomicAdd(s, 1); a[t] = s[0];",
       "a barrier comes between"},
      {"__shared__ int s[64]; if (t > 0) s[t] = 1; __syncthreads(); a[t] = s[n];",
       "written before it is read"},
      {"__shared__ int s[63]; __shared__ int u[64]; u[t] = 1; s[t] = 1;", "a store stays within"},
      {"a[t] = a[t + 1];", "a load stays within the memory"},
      {"a[t] = t / n;", "divided by zero"},
      {"a[t - 1] = 0;", "a store stays within the memory"},
      {"if (t == 0) *(long long*)(a + 1) = 0;", "aligned"},
      {"a[t] = __shfl_down_sync(1, t, 1);", "names the thread that calls it"},
      {"if (t % 32 < 16) a[t] = __shfl_down_sync(~0U, t, 1); __syncthreads();", "mask reach it"},
      {"if (t % 32 < 16) a[t] = __shfl_down_sync(0xffff, t, 1);", "a thread that takes part"},
      {"a[t] = __shfl_down_sync(~0U, t, 1, 3 + n);", "a power of two"},
      {"int own[2]{}; atomicAdd(n == 0 ? own : a, 1);", "an atomic is on global or shared"},
      {"if (n == 0) f<<<n, 1, 0, cudaStreamFireAndForget>>>(a, 1);", "grid is within the limits"},
      {"if (n == 0) f<<<1, 65, 0, cudaStreamFireAndForget>>>(a, 1);", "launch bounds"},
      {"__shared__ int s[1]; if (n < 1) f<<<1, 1, 0, cudaStreamFireAndForget>>>(n ? a : s, 1);",
       "only global memory"},
  }));
  CAPTURE(body);
  for (const Order order : {Order::forward, Order::reverse})
    CHECK_THAT(run_body(body, {.order = order}).violation, contains("f broke") && contains(rule));
}

}  // namespace
}  // namespace hetra::test
