// What the templates hand to the compiled runtime.
#pragma once

#include <hetra/access.hpp>
#include <hetra/detail/buffer_ref.hpp>
#include <hetra/detail/call.hpp>
#include <hetra/detail/symbolic/operation.hpp>
#include <hetra/detail/task_handle.hpp>
#include <hetra/hints.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <hetra/detail/symbolic/replay.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::detail {

class Core;

struct SourceLine {
  const char* file = "";
  int line = 0;
};

// A task's name. Converting to it notes the caller's line, which no default argument could do
// behind a parameter pack.
struct Label {
  Label() = default;
  Label(std::string_view text, SourceLine line) : name(text), where(line) {}
  template <std::convertible_to<std::string_view> Text>
  Label(const Text& text, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : name(text), where{file, line} {}

  std::string_view name;
  SourceLine where;
};

// A SourceLine that no list of numbers converts to.
struct Caller : SourceLine {
  explicit Caller(const char* own_file, int own_line) : SourceLine{own_file, own_line} {}
};

// The same for the range of a launch: n, {rows, columns}, an Extent, {{1, 1}, {8, 8}} or a Box.
template <int Rank>
struct LaunchRange {
  LaunchRange(const Box<Rank>& range, Caller caller = Caller(__builtin_FILE(), __builtin_LINE()))
      : box(range), where(caller) {}
  LaunchRange(const Extent<Rank>& extent,
              Caller caller = Caller(__builtin_FILE(), __builtin_LINE()))
      : box{{}, extent}, where(caller) {}
  LaunchRange(const Extent<Rank>& lo, const Extent<Rank>& hi,
              Caller caller = Caller(__builtin_FILE(), __builtin_LINE()))
    requires(Rank > 1)
      : box{lo, hi}, where(caller) {}
  LaunchRange(std::integral auto size, Caller caller = Caller(__builtin_FILE(), __builtin_LINE()))
    requires(Rank == 1)
      : box{0, size}, where(caller) {}
  LaunchRange(std::integral auto rows, std::integral auto columns,
              Caller caller = Caller(__builtin_FILE(), __builtin_LINE()))
    requires(Rank == 2)
      : box{{}, {rows, columns}}, where(caller) {}
  LaunchRange(std::integral auto planes, std::integral auto rows, std::integral auto columns,
              Caller caller = Caller(__builtin_FILE(), __builtin_LINE()))
    requires(Rank == 3)
      : box{{}, {planes, rows, columns}}, where(caller) {}

  Box<Rank> box;
  SourceLine where;
};

// An address that stands for a type.
template <class... T>
inline char type_tag = 0;

struct AccessRecord {
  BufferHeader* buffer = nullptr;
  Box3 box;
  const void* operation = nullptr;  // reductions commute only with the same operation
  Mode mode = Mode::in;
  bool weak = false;
  bool counted = false;  // the task is a holder of the buffer
};

struct ClosureType {
  void (*run)(void* closure) = nullptr;
  void (*destroy)(void* closure) = nullptr;  // null if trivial
};

// The cheap way to submit: the caller builds the accesses and the closure inside the pooled task.
class Draft {
 public:
  static constexpr std::size_t closure_alignment = 64;

  Draft(Core& core, const Label& label, std::size_t access_count, std::size_t closure_size);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (task_ != nullptr) abandon();
  }

  AccessRecord* accesses() const { return accesses_; }
  void* closure() const { return closure_; }

  // Owns the closure from here on, even if it throws.
  TaskHandle submit(const ClosureType& type, int priority);

 private:
  void abandon() noexcept;

  Core& core_;
  Task* task_ = nullptr;
  AccessRecord* accesses_ = nullptr;
  void* closure_ = nullptr;
};

// Held while a private copy is combined into the buffer.
class CombiningLock {
 public:
  explicit CombiningLock(BufferHeader& buffer);
  CombiningLock(const CombiningLock&) = delete;
  CombiningLock& operator=(const CombiningLock&) = delete;
  ~CombiningLock();

 private:
  BufferHeader& buffer_;
};

// Adds a term to each of `count` elements of the buffer, under its CombiningLock. The buffer
// remembers what rounding has dropped, so the result does not depend on the order of such calls.
void add_exactly(BufferHeader& buffer, float* elements, const float* terms, Index count);
void add_exactly(BufferHeader& buffer, double* elements, const double* terms, Index count);

// A footprint that moves with the iteration, so that a launch of hand-written code can be tiled.
struct Neighbourhood {
  Box3 of(const Box3& chunk, const Extent3& view) const {
    Box3 touched{{}, view};
    for (int d = 0; d < 3 && !chunk.empty(); ++d) {
      const int leader = follows[static_cast<std::size_t>(d)];
      if (leader < 0) continue;
      touched.lo[d] = chunk.lo[leader] + offsets.lo[d];
      touched.hi[d] = chunk.hi[leader] - 1 + offsets.hi[d];
    }
    return chunk.empty() ? Box3{} : touched;
  }

  // For each dimension of the view, that of the launch. Along the others, all of it is touched.
  std::array<int, 3> follows{-1, -1, -1};
  Box3 offsets;
};

// What the runtime knows of an argument beyond Call::arguments.
struct Operand {
  int access = -1;  // its place in Submission::accesses; none for a scalar or scratch memory
  Extent3 scratch_extent;
  std::function<std::vector<Box3>(const Box3& chunk)> footprint;
  std::uint64_t footprint_key = 0;  // unless it is 0, the same key stands for the same answers
  std::optional<Neighbourhood> neighbourhood;  // what `footprint` does, if that is known
  // For a reduction: sets `count` elements to the identity; combines `count` terms, one into each.
  std::function<void(void* elements, Index count)> fill;
  std::function<void(void* elements, const void* terms, Index count)> combine;
  ir::Combine operation = ir::Combine::other;
  NumberKind number = NumberKind::other;  // of an element, or of the parts of a complex one
};

enum class Form : std::uint8_t {
  task,      // runs on a worker, and may submit and wait
  variants,  // runs whole on one device
  kernel,    // may be split
};

// The general way to submit.
struct Submission {
  Form form = Form::task;
  const void* type = nullptr;  // tells apart kernels that share a name
  Call call;
  VariantFunction<> checked;  // Call::cpu with views that report each index
  bool cpu_is_portable = false;
  bool is_over_table = false;                       // its kernel is an OverTable
  bool can_write_inputs = false;                    // its language does not make them constant
  symbolic::Fingerprinter fingerprinter = nullptr;  // of the portable body
  symbolic::Fingerprint fingerprint;                // at submission
  std::vector<Operand> operands;                    // one for each of Call::arguments
  std::vector<AccessRecord> accesses;
  std::function<Cost(const Box3& chunk)> cost;
  std::function<Cost(const Box3& chunk)> simulated_cost;
  bool has_even_cost = true;                  // every iteration costs the same
  std::string devices;                        // empty: any
  std::shared_ptr<const Partition> portions;  // of the range; null: as the arguments are owned
  int priority = 0;
  std::shared_ptr<Stopwatch> stopwatch;  // null unless it is part of a timed sequence
};

// What a runtime can do only with a Submission.
struct SubmissionNeeds {
  bool checks = false;
  bool reductions = false;  // across ranks
};

TaskHandle hand_over(Core& core, const Label& label, Submission&& submission);

// `group` has a range and footprints as a kernel does, and no code.
void submit_group(Core& core, const Label& label, Submission&& group,
                  const std::function<void(const Box3&)>& expand);

// Returns once the box is current on the host.
TaskHandle open_host_view(Core& core, SourceLine where, const AccessRecord& access);

// Memory that the program wraps, or, with `host` null, that the runtime is to allocate.
struct BufferShape {
  const void* host = nullptr;
  const void* type = nullptr;
  std::size_t element_size = 0;
  int rank = 1;
  Extent3 extent;
  std::optional<Extent3> strides;  // of all dimensions but the last, padded; else dense
  bool writable = true;
  bool is_plain = true;     // its elements are trivially copyable
  bool is_private = false;  // no other rank knows of it
};

BufferRef allocate_buffer(Core& core, const BufferShape& shape, SourceLine where);
BufferRef wrap_buffer(Core& core, const BufferShape& shape, SourceLine where);
// `owner` keeps the shape's memory.
BufferRef adopt_buffer(Core& core, const BufferShape& shape, std::shared_ptr<const void> owner,
                       SourceLine where);

void distribute(Core& core, const BufferRef& buffer,
                const std::shared_ptr<const Partition>& portions, SourceLine where);
Ownership<3> ownership_of(Core& core, const BufferRef& buffer, SourceLine where);
void drop_copies(Core& core, const BufferRef& buffer, SourceLine where);
// The other ranks get a view of nothing.
TaskHandle open_host_view_on(Core& core, SourceLine where, const BufferRef& buffer, Mode mode,
                             int rank);

struct RankAndBuffer {
  int rank = 0;
  BufferRef buffer;
};
// The first checks the lists. The second leaves out what a rank sends to itself.
void begin_exchange(Core& core, std::span<const RankAndBuffer> sends,
                    std::span<const RankAndBuffer> receives, SourceLine where);
void exchange(Core& core, std::span<const RankAndBuffer> sends,
              std::span<const RankAndBuffer> receives, SourceLine where);

// Throws UsageError unless `extent` has exactly `size` elements.
void require_size(const Extent3& extent, int rank, std::size_t size, SourceLine where);

// Throws UsageError with the label before the message.
[[noreturn]] void misuse(const Label& label, std::string_view message);

}  // namespace hetra::detail
