// A task that enqueues its own OpenCL commands, as a call to a library such as CLBlast does.
// Try --hetra-devices=cpu,opencl.
#include <hetra/hetra.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

// It only enqueues: Hetra waits for the queue, and moves the data before and after.
void enqueue_fill(cl_command_queue queue, float value, hetra::OpenClView<float> y) {
  const cl_int status =
      clEnqueueFillBuffer(queue, y.memory, &value, sizeof value, y.offset * sizeof value,
                          y.extent[0] * sizeof value, 0, nullptr, nullptr);
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

int main(int argc, char** argv) {
  std::vector<float> values(1000, 1);
  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  if (std::ranges::count(rt.devices(), hetra::DeviceKind::opencl, &hetra::DeviceInfo::kind) == 0) {
    std::puts("skipped: no OpenCL device is in use");
    return 77;
  }

  auto y = rt.wrap(values);
  const hetra::Variants fill{hetra::opencl(enqueue_fill)};
  rt.submit("fill", fill, 2.0F, hetra::out(y.slice(100, 900)));
  rt.submit("fill", fill, 3.0F, hetra::out(y.slice(400, 600)));
  rt.wait();

  for (int i = 0; i < 1000; ++i) {
    const float expected = i < 100 || i >= 900 ? 1.0F : i < 400 || i >= 600 ? 2.0F : 3.0F;
    if (values[i] != expected) return 1;
  }
  std::puts("filled");
}
