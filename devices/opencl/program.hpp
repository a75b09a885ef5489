#pragma once

#include <memory>

#include "device.hpp"
#include "opencl/api.hpp"
#include "opencl/completions.hpp"
#include "opencl/program_builder.hpp"

namespace hetra::detail::opencl {

class OpenClProgram : public Program {
 public:
  // Sets the kernel's arguments, so calls must not overlap.
  virtual void enqueue(cl_command_queue queue, const Launch& launch,
                       Operation& operation) const = 0;
};

CodeTarget target_of(cl_device_id device, const DeviceInfo& info);

// For the work's OpenCL C source if it has one, else for its portable body.
std::unique_ptr<OpenClProgram> make_program(const ProgramBuilder& builder, const DeviceInfo& device,
                                            const Call& call, const Specialisation& specialisation,
                                            const std::stop_token& stop);

}  // namespace hetra::detail::opencl
