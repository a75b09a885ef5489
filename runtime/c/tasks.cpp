// The tasks of hetra.h. A plain one is built inside the runtime's pooled task, as one from C++ is.
#include <cstring>

#include "arguments.hpp"
#include "errors.hpp"
#include "graph/task.hpp"
#include "support/running.hpp"

namespace hetra::detail::c {
namespace {

constexpr std::size_t most_plain_arguments = 16;

// The closure of a plain task. Whole views would take several cache lines, so each argument follows
// with only the words that it needs.
struct PlainTask {
  // Then come a value's bytes. For a buffer: the address, and for each dimension the extent, the
  // stride unless it is the last, and the first index if it is renumbered.
  struct Packed {
    hetra_type type;
    std::int16_t dimensions;
    bool is_renumbered;
  };
  using Word = std::int64_t;

  static std::size_t words_of_value(hetra_type type) {
    return (size_of_type(type) + sizeof(Word) - 1) / sizeof(Word);
  }
  // A struct may need twice a word's alignment.
  static Word* aligned_for(hetra_type type, Word* at) {
    return type > 0 && reinterpret_cast<std::uintptr_t>(at) % (2 * sizeof(Word)) != 0 ? at + 1 : at;
  }
  Word* words() { return reinterpret_cast<Word*>(this + 1); }

  static void run(void* closure) {
    auto& task = *static_cast<PlainTask*>(closure);
    std::array<hetra_view, most_plain_arguments> views;
    Word* next = task.words();
    for (hetra_view& view : std::span(views).first(task.count)) {
      const auto [type, dimensions, is_renumbered] = std::bit_cast<Packed>(*next++);
      view = {nullptr, 0, type, dimensions, {1, 1, 1}, {1, 1, 1}};
      if (dimensions == 0) {
        view.data = next = aligned_for(type, next);
        next += words_of_value(type);
        continue;
      }
      view.data = std::bit_cast<void*>(*next++);
      for (int d = 0; d < dimensions; ++d) {
        view.extent[d] = *next++;
        if (d + 1 < dimensions) view.stride[d] = *next++;
        if (is_renumbered) view.first[d] = *next++;
      }
    }
    call_body(task.body, {views.data(), static_cast<int>(task.count), {}, nullptr, task.runtime},
              [] { return Running::innermost()->task()->label; });
  }

  hetra_body body;
  hetra_runtime* runtime;
  std::size_t count;
};

bool is_plain(const hetra_argument& argument) {
  if (argument.footprint != nullptr) return false;
  return argument.mode == HETRA_VALUE
             ? argument.value != nullptr
             : argument.mode <= HETRA_COMMUTE && argument.buffer != nullptr;
}

TaskHandle submit_plain(const Request& request) {
  using Word = PlainTask::Word;
  std::size_t accesses = 0;
  std::size_t words = 0;
  for (const hetra_argument& argument : request.arguments) {
    if (argument.mode == HETRA_VALUE) {
      words += (argument.type > 0 ? 2 : 1) + PlainTask::words_of_value(argument.type);
      continue;
    }
    ++accesses;
    const hetra_buffer& buffer = *argument.buffer;
    words += 1 + static_cast<std::size_t>(buffer.dimensions) * (buffer.first == Extent3{} ? 2 : 3);
  }
  Draft draft(detail_core(request.runtime.runtime), request.label, accesses,
              sizeof(PlainTask) + words * sizeof(Word));
  Word* next = (new (draft.closure())
                    PlainTask{request.code.cpu, &request.runtime, request.arguments.size()})
                   ->words();
  AccessRecord* record = draft.accesses();
  const auto pack = [&](const PlainTask::Packed& packed) {
    std::memcpy(next++, &packed, sizeof packed);
  };
  for (const hetra_argument& argument : request.arguments) {
    if (argument.mode == HETRA_VALUE) {
      pack({argument.type, 0, false});
      next = PlainTask::aligned_for(argument.type, next);
      std::memcpy(next, argument.value, size_of_type(argument.type));
      next += PlainTask::words_of_value(argument.type);
      continue;
    }
    const hetra_buffer& buffer = *argument.buffer;
    new (record++)
        AccessRecord{buffer.ref.buffer(), buffer.ref.box(), nullptr, plain_mode(argument.mode)};
    const bool is_renumbered = buffer.first != Extent3{};
    const RawView raw = host_view_of(buffer);
    pack({buffer.type, static_cast<std::int16_t>(buffer.dimensions), is_renumbered});
    *next++ = std::bit_cast<Word>(raw.memory);
    for (int d = 3 - buffer.dimensions; d < 3; ++d) {
      *next++ = raw.extent[d];
      if (d < 2) *next++ = raw.strides[d];
      if (is_renumbered) *next++ = buffer.first[d];
    }
  }
  static constexpr ClosureType plain_type{PlainTask::run};
  return draft.submit(plain_type, request.hints.priority);
}

TaskHandle submit_task(const Request& request) {
  const hetra_code& code = request.code;
  const hetra_hints& hints = request.hints;
  if (code.opencl_source != nullptr) refuse("OpenCL C source needs a range: use hetra_launch");
  const bool has_variants = code.cuda != nullptr || code.opencl != nullptr;
  if (!has_variants && code.cpu != nullptr && !request.runtime.checks && hints.devices == nullptr &&
      hints.flops == 0 && hints.bytes == 0 && request.arguments.size() <= most_plain_arguments &&
      std::ranges::all_of(request.arguments, is_plain)) [[likely]]
    return submit_plain(request);
  Submission submission{.form = has_variants ? Form::variants : Form::task};
  describe_request(submission, request);
  return hand_over(detail_core(request.runtime.runtime), request.label, std::move(submission));
}

}  // namespace
}  // namespace hetra::detail::c

hetra_status hetra_submit_from(const char* file, int line, hetra_runtime* runtime,
                               const hetra_code* code, int count, const hetra_argument* arguments,
                               const hetra_hints* hints, hetra_future** future) {
  namespace c = hetra::detail::c;
  return c::submitted("hetra_submit", future, [&] {
    return c::submit_task({{file, line}, runtime, code, count, arguments, hints});
  });
}
