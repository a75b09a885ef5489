#include "arguments.hpp"

#include <fmt/core.h>

#include <cmath>
#include <memory_resource>

#include "errors.hpp"
#include "footprints.hpp"

namespace hetra::detail::c {
namespace {

// What a body's view of an argument is made from, besides the runtime's.
struct Bound {
  hetra_buffer buffer;  // only a weak access keeps its reference
  std::vector<std::max_align_t> value;
};

struct Bindings {
  // OpenCL's memory is a handle, so the offset cannot be added to it.
  void call(hetra_body body, void* queue, const Box3& chunk, RawViews raw, bool has_addresses) {
    std::array<std::byte, 8 * sizeof(hetra_view)> room;
    std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
    std::pmr::vector<hetra_view> views(&arena);
    views.reserve(all.size());
    for (auto& [buffer, value] : all) {
      hetra_view& view = views.emplace_back(
          c_view(raw[views.size()], buffer.type, buffer.dimensions, buffer.first));
      if (!value.empty()) {
        view.data = value.data();
      } else if (buffer.ref.buffer() != nullptr) {
        view = c_view({&buffer, 0, buffer.ref.box().extent()}, buffer.type, buffer.dimensions,
                      buffer.first);
      } else if (has_addresses) {
        // The first element can lie outside a device's allocation, where pointer arithmetic is
        // undefined.
        view.data = reinterpret_cast<void*>(
            reinterpret_cast<std::uintptr_t>(view.data) +
            static_cast<std::uintptr_t>(std::exchange(view.offset, 0)) * size_of_type(buffer.type));
      }
    }
    call_body(
        body,
        {views.data(), static_cast<int>(views.size()), c_box(chunk, dimensions), queue, runtime},
        [this] { return Label(name, where); });
  }

  hetra_runtime* runtime;
  int dimensions;  // of a launch
  std::string name;
  SourceLine where;
  std::vector<Bound> all;
};

void set_value(Argument& argument, const void* value) {
  const auto* const bytes = static_cast<const std::byte*>(value);
  if (argument.size <= argument.value.size())
    std::copy_n(bytes, argument.size, argument.value.data());
}

template <class T, class Operation>
void reduce_by(Operation operation, Submission& submission) {
  const T identity = Operation::template identity<T>();
  submission.accesses.back().operation = &type_tag<Operation>;
  set_value(submission.call.arguments.back(), &identity);
  describe_reduction(submission.operands.back(), operation, identity);
}

void add_reduction(Submission& submission, const hetra_argument& argument) {
  const std::size_t size = submission.call.arguments.back().size;
  Operand& operand = submission.operands.back();
  if (argument.mode == HETRA_REDUCE) {
    const auto& how = given(static_cast<const hetra_reduction*>(argument.value), "the reduction");
    if (how.combine == nullptr || how.identity == nullptr)
      refuse("a reduction needs its function and its identity");
    const auto* const bytes = static_cast<const std::byte*>(how.identity);
    submission.accesses.back().operation = reinterpret_cast<const void*>(how.combine);
    set_value(submission.call.arguments.back(), bytes);
    operand.fill = [identity = std::vector(bytes, bytes + size)](void* elements, Index count) {
      auto* next = static_cast<std::byte*>(elements);
      for (Index i = 0; i < count; ++i) next = std::ranges::copy(identity, next).out;
    };
    operand.combine = [combine = how.combine, size](void* elements, const void* terms,
                                                    Index count) {
      for (std::size_t at = 0; at < static_cast<std::size_t>(count) * size; at += size)
        combine(static_cast<std::byte*>(elements) + at, static_cast<const std::byte*>(terms) + at);
    };
  } else {
    if (argument.buffer->type > 0)
      refuse("only numbers have sums, products and extremes: use HETRA_REDUCE");
    for_number_type(argument.buffer->type, [&]<class T>(T /*zero*/) {
      if (argument.mode == HETRA_SUM) return reduce_by<T>(plus, submission);
      if (argument.mode == HETRA_PRODUCT) return reduce_by<T>(multiplies, submission);
      if constexpr (std::is_arithmetic_v<T>) {
        return argument.mode == HETRA_MINIMUM ? reduce_by<T>(minimum, submission)
                                              : reduce_by<T>(maximum, submission);
      }
      refuse("complex numbers have no minimum or maximum");
    });
  }
  std::vector<std::max_align_t> identity(size / sizeof(std::max_align_t) + 1);
  operand.fill(identity.data(), 1);
  fill_if_unused(argument.buffer->ref, identity.data());
}

Bound add_c_argument(Submission& submission, const hetra_argument& given_argument) {
  const auto& [mode, value_type, buffer, value, footprint] = given_argument;
  Bound bound{{.type = value_type, .dimensions = 0}};
  if (mode != HETRA_VALUE)
    bound.buffer = {
        {}, given(buffer, "an argument's buffer").type, buffer->dimensions, buffer->first};
  const hetra_type type = bound.buffer.type;
  Argument& argument = submission.call.arguments.emplace_back();
  Operand& operand = submission.operands.emplace_back();
  argument.size = size_of_type(type);
  if (type < 0)
    for_number_type(type, [&]<class T>(T /*zero*/) { argument.number = number_kind<T>; });

  const bool is_launch = submission.form == Form::kernel;
  if (footprint != nullptr && (!is_launch || mode > HETRA_COMMUTE))
    refuse("only a launch has footprints, and not for reductions or values; give a task a slice");
  if (mode == HETRA_VALUE) {
    if (value == nullptr) refuse_null("the address of a value");
    bound.value.resize(argument.size / sizeof(std::max_align_t) + 1);
    std::memcpy(bound.value.data(), value, argument.size);
    set_value(argument, value);
    return bound;
  }
  argument.kind = ArgumentKind::view;
  const BufferRef& ref = buffer->ref;
  if (mode == HETRA_SCRATCH) {
    if (is_launch) refuse("scratch memory is an argument of a task, not of a launch");
    operand.scratch_extent = ref.box().extent();
    return bound;
  }
  if (mode >= HETRA_WEAK) {
    if (submission.form != Form::task)
      refuse("only a task with nothing but CPU code has children, and so weak accesses");
    argument.kind = ArgumentKind::scalar;
    submission.accesses.push_back(
        {ref.buffer(), ref.box(), nullptr, plain_mode(mode - HETRA_WEAK), true});
    bound.buffer.ref = ref;
    return bound;
  }
  const bool reduces = mode >= HETRA_SUM && mode <= HETRA_REDUCE;
  operand.access = static_cast<int>(submission.accesses.size());
  submission.accesses.push_back(
      {ref.buffer(), ref.box(), nullptr, reduces ? Mode::reduce : plain_mode(mode)});
  if (reduces) {
    argument.kind = ArgumentKind::reduced;
    add_reduction(submission, given_argument);
  } else if (is_launch) {
    set_footprint(operand, *buffer, footprint, submission.call);
  }
  return bound;
}

void add_hints(Submission& submission, const hetra_hints& hints) {
  if (hints.flops < 0 || hints.bytes < 0 || !std::isfinite(hints.flops + hints.bytes))
    refuse("flops and bytes must be finite, and not negative");
  submission.priority = hints.priority;
  if (hints.devices != nullptr) submission.devices = hints.devices;
  if (hints.flops + hints.bytes > 0)
    apply_hint<0>(submission, cost(Cost{hints.flops, hints.bytes}));
}

}  // namespace

Request::Request(SourceLine where, hetra_runtime* own_runtime, const hetra_code* own_code,
                 int count, const hetra_argument* own_arguments, const hetra_hints* own_hints)
    : runtime(given(own_runtime, "the runtime")),
      code(given(own_code, "the code")),
      label(&given(code.name, "the code's name"), {&given(where.file, "the file"), where.line}),
      hints(own_hints != nullptr ? *own_hints : hetra_hints{}) {
  if (count < 0) refuse(fmt::format("there cannot be {} arguments", count));
  if (count > 0)
    arguments = {&given(own_arguments, "the list of arguments"), static_cast<std::size_t>(count)};
}

void describe_request(Submission& submission, const Request& request) {
  const hetra_code& code = request.code;
  Call& call = submission.call;
  const auto bindings = std::make_shared<Bindings>(
      Bindings{&request.runtime, submission.form == Form::kernel ? call.rank : 0, code.name,
               request.label.where});
  bindings->all.reserve(request.arguments.size());
  call.arguments.reserve(request.arguments.size());
  submission.operands.reserve(request.arguments.size());
  submission.accesses.reserve(request.arguments.size());
  add_hints(submission, request.hints);
  for (const hetra_argument& argument : request.arguments)
    bindings->all.push_back(add_c_argument(submission, argument));

  const auto on_device = [&](hetra_body body, bool has_addresses) {
    return [=](void* queue, const Box3& chunk, RawViews views) {
      bindings->call(body, queue, chunk, views, has_addresses);
    };
  };
  if (code.opencl != nullptr) call.opencl = on_device(code.opencl, false);
  if (code.cuda != nullptr) call.cuda = on_device(code.cuda, true);
  if (code.cpu != nullptr) call.cpu = std::bind_front(on_device(code.cpu, true), nullptr);
  if (request.runtime.checks) submission.checked = call.cpu;
  submission.can_write_inputs = true;
  for (const hetra_body body : {code.opencl, code.cuda, code.cpu}) {
    if (body != nullptr) submission.type = reinterpret_cast<const void*>(body);
  }
  if (submission.type == nullptr) submission.type = call.opencl_source.text.data();
  if (submission.type == nullptr) refuse(fmt::format("the code '{}' has no body", code.name));
}

}  // namespace hetra::detail::c
