// Several kernels that run one after another on one device: docs/pieces.md.
#pragma once

#include <hetra/box_table.hpp>
#include <hetra/runtime.hpp>

#include <memory>
#include <string>
#include <vector>

namespace hetra {

namespace detail {

struct SiteState;

template <class T, int Rank>
struct LocalAccess {
  Access<T, Rank> access;  // on an accelerator
  View<T, Rank> view;      // on the CPU
};

// What a kernel's lambda gets on the CPU, what a launch is given, and what stands in for either.
template <class T>
struct Passed {
  using Parameter = ScalarParameter<T>;
  static T on_cpu(const T& value) { return value; }
  static T to_launch(const T& value) { return value; }
};

template <class T, int Rank>
struct Passed<LocalAccess<T, Rank>> {
  using Parameter = ViewParameter<T, Rank>;
  static View<T, Rank> on_cpu(const LocalAccess<T, Rank>& local) { return local.view; }
  static Access<T, Rank> to_launch(const LocalAccess<T, Rank>& local) { return local.access; }
};

template <class T>
using OnCpu = std::decay_t<decltype(Passed<T>::on_cpu(std::declval<T>()))>;

}  // namespace detail

// Data as the body of a sequence has it, on whichever device that is. Only kernels can read it.
template <class T, int Rank = 1>
class Local {
 public:
  Local() = default;
  explicit Local(const View<T, Rank>& view) : view_(view) {}
  explicit Local(Buffer<T, Rank> buffer)
      : buffer_(std::move(buffer)), view_(nullptr, buffer_.extent(), {}) {}

  Extent<Rank> extent() const { return view_.extent(); }
  Index extent(int dimension) const { return view_.extent(dimension); }

  // As for a buffer. A kernel may also read what it is given with out().
  friend detail::LocalAccess<const T, Rank> in(const Local& local) {
    return {{local.buffer_, Mode::in}, local.view_};
  }
  friend detail::LocalAccess<T, Rank> out(const Local& local) {
    static_assert(!std::is_const_v<T>, "the sequence was given this with in()");
    return {{local.buffer_, Mode::out}, local.view_};
  }

 private:
  Buffer<T, Rank> buffer_;
  View<T, Rank> view_;
};

// What the body of Site::submit launches its kernels with. On the CPU each runs at once, inside the
// sequence's task, so that what they pass to each other stays in that core's cache. On an
// accelerator each is a launch.
class Sequence {
 public:
  // A dry one. It runs nothing, and its temporaries have no memory. It calls each lambda once with
  // stand-ins, through all of its branches, so a library can see what its user's kernels would do.
  Sequence() = default;
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence();

  // Undefined elements, which last until the body returns. Later sequences use the memory again.
  template <class T, int Rank>
  Local<T, Rank> temporary(Extent<Rank> extent) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 64);
    const detail::Extent3 padded = detail::pad(extent);
    if (where_ != Where::launches) {
      return Local<T, Rank>(View<T, Rank>(static_cast<T*>(take_memory(padded, sizeof(T))), extent,
                                          detail::unpad<Rank>(detail::dense_strides(padded))));
    }
    const void* const type = &detail::type_tag<Buffer<T, Rank>>;
    if (!take_spare(type, padded))
      buffers_.emplace_back(type, detail_ref(runtime().template private_buffer<T>(extent, line_)));
    return Local<T, Rank>(Buffer<T, Rank>(buffers_.back().second));
  }

  // The arguments are numbers, structs, in(local) and out(local), and cost(Cost{...}).
  template <int Rank, class Body, class... Args>
  void parallel_for(const Box<Rank>& range, const Kernel<Body>& kernel, const Args&... args) {
    for (int d = 0; d < Rank; ++d) {
      if (range.hi[d] < range.lo[d])
        detail::misuse({kernel.name(), line_}, "its range ends before it begins");
    }
    if (where_ == Where::launches) return launch(range, kernel, args...);
    detail::without_hints(
        [&]<class... Given>(const Given&... given) {
          if (where_ == Where::nowhere) return walk_through<Rank, Body, Given...>();
          run_here(range, kernel, detail::Passed<Given>::on_cpu(given)...);
        },
        args...);
  }

  // Runs over each box of the table `layers` times, such as once for each component. The lambda
  // gets three indices, the layer, the box's row, and then the arguments. No iteration may touch
  // what another writes, in any box.
  template <class Row, class Body, class... Args>
  void parallel_for(const BoxTable<Row>& table, Index layers, const Kernel<Body>& kernel,
                    const Args&... args) {
    if (layers < 0)
      detail::misuse({kernel.name(), line_}, "it cannot have a negative number of layers");
    detail::without_hints(
        [&]<class... Given>(const Given&... given) {
          using Code = detail::OverTable<Body>;
          if (where_ == Where::nowhere)
            return walk_through<1, Code, Index, detail::LocalAccess<const Row, 1>, Given...>();
          if (table.items() * layers <= 0) return;
          if (where_ == Where::task) {
            return detail::loop_over_table<Body>(table.rows(), layers,
                                                 detail::Passed<Given>::on_cpu(given)...);
          }
          // Simulated devices and --check run this. Only the latter cuts the range, since the
          // subscripts come from data, and its first chunk then does all of the work.
          const auto whole = [layers](Box<1> chunk, Index /*items*/, View<const Row> rows,
                                      detail::OnCpu<Given>... rest) {
            if (chunk.lo[0] > 0) return;
            detail::loop_over_table<Body>(std::span(rows.begin(), rows.end()), layers, rest...);
          };
          launch(Box<1>{0, table.items() * layers}, Kernel{kernel.name(), Code{}, cpu(whole)},
                 table.items(), hetra::in(table.buffer(runtime())), args..., detail::TableLaunch{});
        },
        args...);
  }

 private:
  friend class Site;
  enum class Where : std::uint8_t { nowhere, task, launches };

  Sequence(Where where, detail::SourceLine line, detail::SiteState* site = nullptr,
           detail::Timed timed = {})
      : where_(where), line_(line), site_(site), timed_(std::move(timed)) {}

  template <int Rank, class Body, class... Args>
  static void walk_through() {
    detail::symbolic::Calls<Rank, Body, typename detail::Passed<Args>::Parameter...>::fingerprint();
  }
  template <int Rank, class Code, class... Args>
  void launch(const Box<Rank>& range, const Code& kernel, const Args&... args) {
    runtime().parallel_for(detail::LaunchRange<Rank>(range, detail::Caller(line_.file, line_.line)),
                           kernel, detail::Passed<Args>::to_launch(args)..., on(device()), timed_);
  }

  Runtime& runtime() const;
  const std::string& device() const;
  // Adds one to `buffers_`, if the site has such a one.
  bool take_spare(const void* type, const detail::Extent3& extent);
  void* take_memory(const detail::Extent3& extent, std::size_t element_size);

  Where where_ = Where::nowhere;
  detail::SourceLine line_;            // of its submission
  detail::SiteState* site_ = nullptr;  // only for launches
  detail::Timed timed_;
  std::vector<std::pair<const void*, detail::BufferRef>> buffers_;  // with their types
  std::size_t blocks_ = 0;                                          // of the thread's memory
};

}  // namespace hetra
