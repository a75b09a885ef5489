#include "opencl/program.hpp"

#include <fmt/core.h>
#include <codegen/codegen.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include "ir.hpp"

namespace hetra::detail::opencl {
namespace {

using Sizes = std::array<std::size_t, 3>;  // in OpenCL's order: the last index comes first

cl_int set_buffer(cl_kernel kernel, cl_uint index, void* memory) {
  return api().clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&memory));
}

Owned<cl_event> enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const std::size_t* offset, const std::size_t* size,
                              const std::size_t* group) {
  cl_event event = nullptr;
  check(api().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, size, group, 0, nullptr,
                                     &event),
        "clEnqueueNDRangeKernel");
  return Owned<cl_event>(event);
}

// Under a global offset, the driver would count the groups from the chunk's first.
std::string text_for_chunks(const OpenClSource& source) {
  if (source.group[2] == 0) return std::string(source.text);
  return fmt::format(
      "#undef get_group_id\n"
      "#define get_group_id(d) ((get_global_id(d) - get_local_id(d)) / get_local_size(d))\n"
      "#line 1\n{}",
      source.text);
}

// Empty if it may be right.
std::string_view other_numbers(Takes takes, NumberKind given) {
  if (given == NumberKind::other) return {};
  if (takes == Takes::floats && given != NumberKind::f32) return "floats";
  if (takes == Takes::doubles && given != NumberKind::f64) return "doubles";
  const bool is_integer = given == NumberKind::integer;
  if (takes == Takes::integers && !is_integer) return "integers";
  if (takes == Takes::integer && !is_integer) return "an integer";
  return takes == Takes::real && is_integer ? "a float or a double" : "";
}

// The user's own kernel. It finds its chunk through the global offset.
class SourceProgram final : public OpenClProgram {
 public:
  SourceProgram(const ProgramBuilder& builder, const Call& call, const std::stop_token& stop)
      : entry_(call.opencl_source.entry),
        kernel_(builder.build(call.name, text_for_chunks(call.opencl_source), entry_,
                              call.opencl_source.options, stop)),
        declared_group_(query<Sizes>(api().clGetKernelWorkGroupInfo, kernel_.handle.get(),
                                     builder.device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE)) {}

  void enqueue(cl_command_queue queue, const Launch& launch, Operation& operation) const override {
    const Call& call = *launch.call;
    const std::size_t given = call.arguments.size() - call.globals;
    if (given != kernel_.signature.size()) {
      reject(fmt::format("takes {} arguments, but '{}' passes {}", kernel_.signature.size(),
                         call.name, given));
    }
    for (cl_uint i = 0; i < given; ++i) {
      set_argument(i, call.arguments[i], launch.views[i]);
    }

    const Extent3& asked = call.opencl_source.group;
    const bool has_group = asked[2] > 0 || declared_group_[0] > 0;
    Sizes offset{};
    Sizes size{};
    Sizes group{};
    for (int d = 0; d < call.rank; ++d) {
      offset[d] = static_cast<std::size_t>(launch.chunk.lo[2 - d]);
      size[d] = static_cast<std::size_t>(launch.chunk.extent()[2 - d]);
      group[d] = std::max<std::size_t>(1, asked[2] > 0 ? asked[2 - d] : declared_group_[d]);
      if (declared_group_[0] > 0 && group[d] != declared_group_[d]) {
        reject(
            fmt::format("needs work-groups of {} along its dimension {}, but is given {}: an "
                        "Extent lists the dimensions in the reverse of OpenCL's order",
                        declared_group_[d], d, group[d]));
      }
      if (size[d] % group[d] != 0) {
        reject(fmt::format("has work-groups of {}, which do not divide a range of {}", group[d],
                           size[d]));
      }
    }
    operation.closing =
        enqueue_range(queue, kernel_.handle.get(), static_cast<cl_uint>(call.rank), offset.data(),
                      size.data(), has_group ? group.data() : nullptr);
  }

 private:
  [[noreturn]] void reject(const std::string& problem) const {
    throw DeviceError(fmt::format("the OpenCL kernel '{}' {}", entry_, problem));
  }

  // Checked here, since a driver would follow an 8-byte scalar as if it were a cl_mem.
  void set_argument(cl_uint index, const Argument& argument, const RawView& view) const {
    const auto takes = static_cast<Takes>(kernel_.signature[index]);
    const bool scalar = argument.kind == ArgumentKind::scalar;
    const cl_uint number = index + 1;
    if (takes == Takes::local_memory) {
      reject(fmt::format("takes __local memory as argument {}; declare it in the body", number));
    }
    const bool takes_scalar =
        takes == Takes::value || takes == Takes::integer || takes == Takes::real;
    if (takes != Takes::unknown && scalar != takes_scalar) {
      reject(fmt::format("takes a {} as argument {}, but is given a {}",
                         scalar ? "buffer" : "scalar", number, scalar ? "scalar" : "buffer"));
    }
    if (const auto wanted = other_numbers(takes, argument.number); !wanted.empty()) {
      reject(fmt::format("takes {} as argument {}, but is given another type", wanted, number));
    }
    if (scalar && argument.size > argument.value.size()) {
      reject(fmt::format("is given {} bytes as argument {}, and a scalar has at most {}",
                         argument.size, number, argument.value.size()));
    }
    cl_kernel kernel = kernel_.handle.get();
    const cl_int status =
        scalar ? api().clSetKernelArg(kernel, index, argument.size, argument.value.data())
               : set_buffer(kernel, index, view.memory);
    if (status == CL_INVALID_ARG_SIZE) {
      reject(
          fmt::format("does not take a scalar of {} bytes as argument {}", argument.size, number));
    }
    check(status, "clSetKernelArg");
  }

  std::string entry_;
  BuiltKernel kernel_;
  Sizes declared_group_;  // from reqd_work_group_size, else zeros
};

class PortableProgram final : public OpenClProgram {
 public:
  PortableProgram(const ProgramBuilder& builder, const DeviceInfo& device, const Call& call,
                  const Specialisation& specialisation, const std::stop_token& stop) {
    codegen::Target target = target_of(builder.device(), device);
    // A kernel that needs many registers gets a lower limit, which only building it reveals.
    do {
      source_ = codegen::emit(*call.portable, target, specialisation);
      kernel_ = builder.build(call.name, source_.text, source_.entry, {}, stop).handle;
      target.largest_group = query<std::size_t>(api().clGetKernelWorkGroupInfo, kernel_.get(),
                                                builder.device(), CL_KERNEL_WORK_GROUP_SIZE);
    } while (target.largest_group < source_.layout.group);
    if (source_.workspace_bytes == 0) return;
    workspace_ = create("clCreateBuffer", api().clCreateBuffer, builder.context(),
                        cl_mem_flags{CL_MEM_READ_WRITE}, source_.workspace_bytes, nullptr);
  }

  CopyNeeds copy_needs() const override { return source_.layout.copy_needs; }
  bool has_workspace() const override { return workspace_ != nullptr; }

  void enqueue(cl_command_queue queue, const Launch& launch, Operation& operation) const override {
    for (const codegen::GridCall& grid_call :
         codegen::make_calls(source_, launch, workspace_.get())) {
      for (cl_uint i = 0; const auto& parameter : grid_call.parameters) {
        check(parameter.is_memory
                  ? set_buffer(kernel_.get(), i, parameter.memory)
                  : api().clSetKernelArg(kernel_.get(), i, parameter.size, parameter.value.data()),
              "clSetKernelArg");
        ++i;
      }
      const Sizes group{source_.layout.group, 1, 1};
      const Sizes size{grid_call.groups[0] * group[0], grid_call.groups[1], grid_call.groups[2]};
      if (!operation.opening) operation.opening = std::move(operation.closing);
      operation.closing =
          enqueue_range(queue, kernel_.get(), 3, nullptr, size.data(), group.data());
    }
  }

 private:
  codegen::Source source_;
  Owned<cl_kernel> kernel_;
  Owned<cl_mem> workspace_;  // one is enough, since the queue is in order
};

}  // namespace

CodeTarget target_of(cl_device_id device, const DeviceInfo& info) {
  const auto extensions = device_property<std::string>(device, CL_DEVICE_EXTENSIONS);
  return {DeviceKind::opencl,
          info.runs_on_host,
          device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
          device_property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
          extensions.find("cl_khr_int64_base_atomics") != std::string::npos,
          info.items_to_fill};
}

std::unique_ptr<OpenClProgram> make_program(const ProgramBuilder& builder, const DeviceInfo& device,
                                            const Call& call, const Specialisation& specialisation,
                                            const std::stop_token& stop) {
  if (!call.opencl_source.text.empty()) return std::make_unique<SourceProgram>(builder, call, stop);
  if (call.portable == nullptr) {
    throw DeviceError(fmt::format("'{}' has no variant for {}", call.name, device.id()));
  }
  if (!device.has_double && ir::uses_double(*call.portable)) {
    throw DeviceError(fmt::format("'{}' needs double precision, which {} ({}) lacks", call.name,
                                  device.id(), device.name));
  }
  return std::make_unique<PortableProgram>(builder, device, call, specialisation, stop);
}

}  // namespace hetra::detail::opencl
