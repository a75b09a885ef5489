// What a kernel that is compiled for the host shares with the double. It includes no header, which
// keeps each kernel quick to compile.
#pragma once

namespace hetra::test::cuda {

struct Dim {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

// CUDA's threadIdx, blockIdx, blockDim and gridDim.
struct Position {
  Dim thread;
  Dim block;
  Dim block_size;
  Dim grid_size;
};

struct ParameterType {
  unsigned size;
  bool is_pointer;
};

// A __global__ function.
struct HostKernel {
  void (*address)();
  void (*call)(void (*address)(), const void* const* parameters);
  const ParameterType* parameters;
  unsigned parameter_count;
};

enum class Access : unsigned char { read, write, atomic };

// The GPU, as the running thread sees it. Any call may throw, which ends the kernel.
class Executor {
 public:
  virtual const Position& position() const = 0;
  // `site` tells one instruction from another.
  virtual void access(const void* address, unsigned long bytes, unsigned long alignment, Access how,
                      const void* site) = 0;
  virtual void divide_by_zero() = 0;
  virtual void barrier(int line) = 0;
  // Returns the `bits` of the lane that is `delta` further on.
  virtual unsigned long long shuffle_down(unsigned mask, unsigned long long bits, unsigned delta,
                                          int width) = 0;
  virtual void launch(const HostKernel& kernel, Dim grid, Dim block,
                      const void* const* parameters) = 0;
  // Whether the thread's last launch was refused, which it then forgets.
  virtual bool take_launch_error() = 0;

 protected:
  ~Executor() = default;
};

}  // namespace hetra::test::cuda
