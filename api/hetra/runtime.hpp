#pragma once

#include <hetra/access.hpp>
#include <hetra/buffer.hpp>
#include <hetra/config.hpp>
#include <hetra/detail/collectives.hpp>
#include <hetra/detail/host_task.hpp>
#include <hetra/detail/launch_check.hpp>
#include <hetra/device.hpp>
#include <hetra/future.hpp>
#include <hetra/host_view.hpp>
#include <hetra/kernel.hpp>
#include <hetra/ownership.hpp>
#include <hetra/per_box.hpp>
#include <hetra/phase.hpp>
#include <hetra/tuning.hpp>

#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

// Notes the caller's line for error messages.
#define HETRA_CALLER ::hetra::detail::SourceLine where = {__builtin_FILE(), __builtin_LINE()}

namespace hetra {

namespace detail {
struct Machine;

template <class Argument>
inline constexpr bool is_plain_access = false;
template <class T, int Rank>
inline constexpr bool is_plain_access<Access<T, Rank>> = true;
template <class T, int Rank, class Footprint>
inline constexpr bool is_plain_access<Narrowed<T, Rank, Footprint>> = true;

struct Filler {
  void operator()(auto i, auto value, auto to) const { to(i) = value; }
  void operator()(auto i, auto j, auto value, auto to) const { to(i, j) = value; }
  void operator()(auto i, auto j, auto k, auto value, auto to) const { to(i, j, k) = value; }
};
}  // namespace detail

// Runs tasks with the result of running them one after another in the order of submission.
// Every member function may be called from any thread, and from inside a task; several ranks have
// stricter rules, in docs/ranks.md.
class Runtime {
 public:
  // Finds the devices that `config` names. Throws UsageError if one is absent or an option is
  // wrong.
  //
  //   hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  explicit Runtime(const Config& config = Config::from_environment());
  // For Hetra's own tests, which bring devices of their own.
  Runtime(const Config& config, detail::Machine&& machine);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  // Waits for every task and writes wrapped memory back.
  ~Runtime();

  // A buffer that the runtime owns. Its elements are undefined until a task writes them, and it
  // takes memory only where it is used. It goes once its handles have been dropped and its tasks
  // have ended.
  //
  //   auto x = rt.buffer<double>(n);
  //   auto grid = rt.buffer<float>(Extent{rows, columns});
  template <class T, int Rank>
  Buffer<T, Rank> buffer(Extent<Rank> extent, HETRA_CALLER) {
    return allocate<T>(extent, false, where);
  }
  template <class T>
  Buffer<T> buffer(Index size, HETRA_CALLER) {
    return buffer<T>(Extent{size}, where);
  }

  // A buffer over the program's memory, which must outlive the next wait(). Until then only tasks
  // and host views may touch it. Const memory must not change while it has a handle.
  // Wrapping a part of what is wrapped already gives a slice of that; any other overlap throws
  // UsageError.
  //
  //   auto x = rt.wrap(vector);
  //   auto grid = rt.wrap(vector, Extent{rows, columns});
  //   auto total = rt.wrap(&sum, 1);
  //   auto block = rt.wrap(pointer, Extent{rows, columns}, Strides{leading_dimension});
  template <class Range, int Rank>
  auto wrap(Range&& range, Extent<Rank> extent, HETRA_CALLER) {
    static_assert(std::ranges::borrowed_range<Range>,
                  "this container would be gone before the tasks ran: give it a name first");
    detail::require_size(detail::pad(extent), Rank, std::size(range), where);
    using T = std::remove_pointer_t<decltype(std::data(range))>;
    return Buffer<T, Rank>(
        detail::wrap_buffer(*core_, shape_of<T>(std::data(range), extent), where));
  }
  template <class Range>
  auto wrap(Range&& range, HETRA_CALLER) {
    static_assert(requires { std::size(range); }, "wrap a single value as wrap(&value, 1)");
    return wrap(std::forward<Range>(range), Extent{std::size(range)}, where);
  }
  template <class T>
  Buffer<T> wrap(T* data, Index size, HETRA_CALLER) {
    return Buffer<T>(detail::wrap_buffer(*core_, shape_of<T>(data, Extent{size}), where));
  }
  template <class T, int Rank>
    requires(Rank > 1)
  Buffer<T, Rank> wrap(T* data, Extent<Rank> extent, Strides<Rank - 1> strides, HETRA_CALLER) {
    detail::BufferShape shape = shape_of<T>(data, extent);
    shape.strides = detail::pad<Rank - 1>(strides, 0);
    return Buffer<T, Rank>(detail::wrap_buffer(*core_, shape, where));
  }

  // A constant buffer that takes a vector over, or shares it, without a copy. The runtime keeps the
  // vector for as long as the buffer has handles or tasks, so nothing has to wait before it goes.
  //
  //   auto weights = rt.adopt(compute_weights());
  template <class T>
  Buffer<const T> adopt(std::shared_ptr<const std::vector<T>> values, HETRA_CALLER) {
    static_assert(std::is_trivially_copyable_v<T>, "only trivially copyable elements are adopted");
    if (!values) values = std::make_shared<const std::vector<T>>();
    const auto shape = shape_of<const T>(values->data(), Extent{values->size()});
    return Buffer<const T>(detail::adopt_buffer(*core_, shape, std::move(values), where));
  }
  template <class T>
  Buffer<const T> adopt(std::vector<T>&& values, HETRA_CALLER) {
    return adopt(std::make_shared<const std::vector<T>>(std::move(values)), where);
  }

  // Runs `body` once what it accesses is ready. It gets a View for each access and a copy of
  // every other argument, in order; hints are for the runtime. Returns a Future of its result.
  // The body runs on the CPU, and may itself submit and wait. `name` is for errors and traces. Once
  // Config::window tasks are pending, this runs some of them before it returns.
  //
  //   auto first = rt.submit("first", [](View<const double> x) { return x[0]; }, in(x));
  template <class Body, class... Args>
  auto submit(detail::Label name, Body&& body, Args&&... args) {
    return detail::submit_host_task(*core_, needs_, name, std::forward<Body>(body),
                                    std::forward<Args>(args)...);
  }
  // A task with code for several kinds of device, of which the scheduler chooses one.
  //
  //   rt.submit("scale", Variants{cpu(scale_on_host), cuda(scale_on_stream)}, inout(x));
  template <class... Parts, class... Args>
  Future<> submit(detail::Label name, Variants<Parts...> variants, Args&&... args) {
    return Future<>(detail::launch<0>(*core_, needs_, name, {{0, 0, 0}, {1, 1, 1}}, variants,
                                      std::forward<Args>(args)...));
  }

  // Runs `kernel` for every index of `range` (a size, an Extent or a Box), shared among the
  // devices. No iteration may touch what another writes. The body gets the indices and then the
  // arguments, as a task's does. A brief launch whose data is ready may have ended when this
  // returns. Throws UsageError for a launch that is provably wrong, or that no device in use can
  // run.
  //
  //   constexpr Kernel axpy{"axpy", [](auto i, auto a, auto x, auto y) { y[i] += a * x[i]; }};
  //   rt.parallel_for(n, axpy, 2.0, in(x), inout(y));
  template <class... Parts, class... Args>
  Future<> parallel_for(detail::LaunchRange<1> range, const Kernel<Parts...>& kernel,
                        Args&&... args) {
    using IsValid = decltype(detail::check_launch<Kernel<Parts...>>(
        std::make_integer_sequence<int, 1>(), detail::BindingsFor<1, Args...>()));
    return launch(IsValid(), range, kernel, std::forward<Args>(args)...);
  }
  template <class... Parts, class... Args>
  Future<> parallel_for(detail::LaunchRange<2> range, const Kernel<Parts...>& kernel,
                        Args&&... args) {
    using IsValid = decltype(detail::check_launch<Kernel<Parts...>>(
        std::make_integer_sequence<int, 2>(), detail::BindingsFor<2, Args...>()));
    return launch(IsValid(), range, kernel, std::forward<Args>(args)...);
  }
  template <class... Parts, class... Args>
  Future<> parallel_for(detail::LaunchRange<3> range, const Kernel<Parts...>& kernel,
                        Args&&... args) {
    using IsValid = decltype(detail::check_launch<Kernel<Parts...>>(
        std::make_integer_sequence<int, 3>(), detail::BindingsFor<3, Args...>()));
    return launch(IsValid(), range, kernel, std::forward<Args>(args)...);
  }

  // Has the result of a launch for each of the boxes in turn, but small ones that are independent
  // share a launch. An argument is the same for all of them, or a list of buffers or a per_box()
  // with an entry for each. It returns no future, since no task belongs to one box.
  //
  //   rt.parallel_for(per_box(interiors), smooth, in(grids), out(smoothed), per_box(spacings));
  template <int Rank, class... Parts, class... Args>
  void parallel_for(detail::PerBox<Box<Rank>> boxes, const Kernel<Parts...>& kernel,
                    const Args&... args) {
    using IsValid = decltype(detail::check_launch<Kernel<Parts...>>(
        std::make_integer_sequence<int, Rank>(),
        detail::BindingsFor<Rank, decltype(detail::BoxArgument<Args>::of(args, 0))...>()));
    if constexpr (!IsValid()) detail::kernel_has_a_mistake();
    const detail::Label label{kernel.name(), boxes.where};
    detail::require_one_for_each_box(label, std::ssize(boxes.values),
                                     {detail::BoxArgument<Args>::boxes(args)...});
    const bool groups = detail::groups_boxes(*core_);
    std::vector<detail::Submission> each(groups ? boxes.values.size() : 0);
    for (std::size_t box = 0; box < boxes.values.size(); ++box) {
      if constexpr (IsValid()) {
        detail::for_box(box, [&] {
          const detail::Box3 range = detail::pad(boxes.values[box]);
          if (groups) {
            detail::describe_launch<Rank>(each[box], needs_, label, range, kernel,
                                          detail::BoxArgument<Args>::of(args, box)...);
          } else {
            detail::launch<Rank>(*core_, needs_, label, range, kernel,
                                 detail::BoxArgument<Args>::of(args, box)...);
          }
        });
      }
    }
    if (groups) detail::hand_over(*core_, label, std::move(each));
  }

  // Submits many independent tasks as one step, of which a rank makes only its own. `expand` is
  // called at once with each part of `leader` that this rank owns, or with all of it if it is not
  // distributed, and submits the tasks for that Box. They may touch that part, constant buffers,
  // and what the `others` declare: accesses whose footprints map a part to a Box, as for a kernel.
  //
  //   rt.submit_group("update", inout(c), [&](Box<2> part) { submit_products(part); },
  //                   in(a, rows_of_part), in(b, columns_of_part));
  template <class T, int Rank, class... Others>
  void submit_group(detail::Label name, const Access<T, Rank>& leader,
                    const std::type_identity_t<std::function<void(Box<Rank>)>>& expand,
                    const Others&... others) {
    static_assert((detail::is_plain_access<Others> && ...),
                  "after its function, a group takes accesses with or without a footprint");
    detail::Submission group{.form = detail::Form::kernel};
    group.call.rank = Rank;
    group.call.range = {{}, detail::pad(leader.buffer.extent())};
    const auto own = [](Box<Rank> part) { return part; };
    detail::bind_argument<Rank>(group, detail::Narrowed<T, Rank, decltype(own)>{leader, own});
    (detail::bind_argument<Rank>(group, others), ...);
    detail::submit_group(*core_, name, std::move(group),
                         [&](const detail::Box3& part) { expand(detail::unpad<Rank>(part)); });
  }

  // Submits a kernel that sets every element, as before a reduction.
  template <class T, int Rank>
  Future<> fill(const Buffer<T, Rank>& buffer, std::type_identity_t<T> value, HETRA_CALLER) {
    return parallel_for(
        detail::LaunchRange<Rank>(buffer.extent(), detail::Caller(where.file, where.line)),
        Kernel{"fill", detail::Filler{}}, value, out(buffer));
  }

  // Waits for just the tasks that `access` depends on. Throws what made their result invalid.
  // Later tasks that conflict with the access wait until the view is destroyed.
  //
  //   const double dt = rt.host_view(in(time_step))[0];
  template <class T, int Rank>
  HostView<T, Rank> host_view(const Access<T, Rank>& access, HETRA_CALLER) {
    auto task = detail::open_host_view(*core_, where, detail::record_of(access));
    return {detail::host_view_of(access), access.buffer, std::move(task)};
  }

  // Waits for all that was submitted before it, or inside a task for that task's descendants,
  // and hands wrapped memory back. Rethrows the exception of the earliest task that failed.
  void wait();

  // Under mpirun, each rank works by itself until the program first distributes something. From
  // then on, every rank makes the same calls in the same order; docs/ranks.md has the rules.
  // With one rank, these do what is left of their meaning.

  // This process among those of the job, counted from 0, and their number.
  int rank() const;
  int ranks() const;

  // Gives each portion of a buffer or slice to a rank, and moves what it holds there. Whatever is
  // not distributed, every rank has.
  template <class T, int Rank>
  void distribute(const Buffer<T, Rank>& buffer, const Ownership<Rank>& portions, HETRA_CALLER) {
    distribute(buffer, Distribution<Rank>(portions), where);
  }
  template <class T, int Rank, std::same_as<Distribution<Rank>> Indexed>
  void distribute(const Buffer<T, Rank>& buffer, const Indexed& portions, HETRA_CALLER) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "only non-const, trivially copyable elements can be sent to another rank");
    detail::distribute(*core_, detail_ref(buffer), detail_partition(portions), where);
  }
  // The portions of the buffer that have been distributed, and their owners. It is empty with one
  // rank.
  template <class T, int Rank>
  Ownership<Rank> ownership(const Buffer<T, Rank>& buffer, HETRA_CALLER) const {
    Ownership<Rank> portions;
    for (const auto& [box, owner] : detail::ownership_of(*core_, detail_ref(buffer), where)) {
      portions.push_back({detail::unpad<Rank>(box), owner});
    }
    return portions;
  }
  // Once the tasks so far have ended, each rank gives up what it has received of this.
  template <class T, int Rank>
  void drop_copies(const Buffer<T, Rank>& buffer, HETRA_CALLER) {
    detail::drop_copies(*core_, detail_ref(buffer), where);
  }

  // Host views that are empty on all ranks but one, which reads or writes all of the buffer.
  template <class T, int Rank>
  HostView<const T, Rank> gather(const Buffer<T, Rank>& buffer, int root, HETRA_CALLER) {
    return host_view_on(root, in(buffer), where);
  }
  template <class T, int Rank>
  HostView<T, Rank> scatter(const Buffer<T, Rank>& buffer, int root, HETRA_CALLER) {
    return host_view_on(root, out(buffer), where);
  }

  // A buffer() that no other rank knows of. A task, launch or host view that has one, and else only
  // constant buffers, is this rank's own: the others do not make that call, and spend nothing on
  // it.
  template <class T, int Rank>
  Buffer<T, Rank> private_buffer(Extent<Rank> extent, HETRA_CALLER) {
    return allocate<T>(extent, true, where);
  }
  template <class T>
  Buffer<T> private_buffer(Index size, HETRA_CALLER) {
    return allocate<T>(Extent{size}, true, where);
  }

  // Submits messages between private buffers or their slices, and waits for none. All ranks call
  // it, each with its own lists. One's n-th send to another is that one's n-th receive from it, and
  // has the same extent. Throws UsageError.
  //
  //   rt.exchange<double>({{next, u.slice(n - 2, n - 1)}}, {{previous, u.slice(0, 1)}});
  template <class T, int Rank = 1>
  void exchange(const std::vector<Transfer<T, Rank>>& sends,
                const std::vector<Transfer<T, Rank>>& receives, HETRA_CALLER) {
    const auto untyped = [](const std::vector<Transfer<T, Rank>>& transfers) {
      std::vector<detail::RankAndBuffer> ends;
      ends.reserve(transfers.size());
      for (const auto& [other, data] : transfers) ends.push_back({other, detail_ref(data)});
      return ends;
    };
    // What a rank sends to itself goes by way of a copy, so that it too has the earlier values.
    const auto copy = [&](const Buffer<T, Rank>& from, const Buffer<T, Rank>& to) {
      submit(
          detail::Label("exchange", where),
          [](auto source, auto target) { std::copy(source.begin(), source.end(), target.begin()); },
          in(from), overwrite(to));
    };
    const std::vector<detail::RankAndBuffer> leaving = untyped(sends);
    const std::vector<detail::RankAndBuffer> arriving = untyped(receives);
    detail::begin_exchange(*core_, leaving, arriving, where);
    std::vector<Buffer<T, Rank>> kept;
    for (const auto& [to, data] : sends) {
      if (to == rank()) copy(data, kept.emplace_back(allocate<T>(data.extent(), true, where)));
    }
    detail::exchange(*core_, leaving, arriving, where);
    for (auto next = kept.begin(); const auto& [from, data] : receives) {
      if (from == rank()) copy(*next++, data);
    }
  }

  // Every rank's value, in the order of the ranks: a trivially copyable one, or a std::vector or
  // std::string of those. For choices that shape the graph, which all have to make alike.
  template <class T>
  std::vector<T> all_gather(const T& own, HETRA_CALLER) {
    std::vector<T> values;
    for (const std::string& bytes : detail::all_gather(*core_, detail::to_bytes(own), where))
      values.push_back(detail::from_bytes(bytes, own));
    return values;
  }
  // Such values of all ranks, combined in their order by an associative function. All get the same.
  //
  //   const double fastest = rt.all_reduce(own_speed, std::ranges::max);
  template <class T, class Combine>
  T all_reduce(const T& own, const Combine& combine, HETRA_CALLER) {
    const auto of_bytes = [&](const std::string& a, const std::string& b) {
      return detail::to_bytes<T>(combine(detail::from_bytes(a, own), detail::from_bytes(b, own)));
    };
    return detail::from_bytes(detail::all_reduce(*core_, detail::to_bytes(own), of_bytes, where),
                              own);
  }
  // Gives each of these values to the rank that is its key, which need not expect one. Returns
  // those for this rank, by their senders. A rank sends log P messages, however many values there
  // are.
  template <class T>
  std::map<int, T> all_to_all(const std::map<int, T>& own, HETRA_CALLER) {
    detail::BytesByRank sent;
    for (const auto& [to, value] : own) sent.emplace(to, detail::to_bytes(value));
    std::map<int, T> values;
    for (const auto& [from, bytes] : detail::all_to_all(*core_, std::move(sent), where))
      values.emplace(from, detail::from_bytes(bytes, T{}));
    return values;
  }

  // Runs what each rank does by itself, such as reading its input. If that throws on any rank, all
  // throw the first such error, and a UsageError or FileError stays one.
  void together(const std::function<void()>& work, HETRA_CALLER);

  // What this rank sends for all that has been submitted, whether it has left yet or not.
  MessageCount messages_sent() const;
  // Likewise, what it receives.
  MessageCount messages_received() const;

  // Skips every task submitted so far that has not started, and their future children.
  void cancel();
  // Inside a task: whether cancel() was called since it was submitted.
  bool cancelled() const;

  // Marks a phase in the trace, to which the tasks submitted during it belong. It waits for
  // nothing.
  [[nodiscard]] Phase phase(std::string_view name);

  // The time since the runtime started. In a simulation it is virtual.
  double seconds() const;

  // What it was started with. `cache_dir` names the folder in use, if there is one.
  const Config& config() const;

  // The devices that share kernels. The first call opens each GPU, to see how much memory is free.
  std::vector<DeviceInfo> devices() const;
  // What each of those has done so far, in the same order.
  std::vector<DeviceUsage> usage() const;
  // That of them all, and of the CPU even if it is not among them. It has joules if each is
  // measured.
  Energy energy() const;
  // The kinds of device that are not in use, each with the reason.
  std::vector<AbsentDevice> absent_devices() const;
  // A report for each kernel that this runtime has tuned: what was tried, and what won.
  std::vector<Tuning> tunings() const;

  friend detail::Core& detail_core(const Runtime& runtime) { return *runtime.core_; }

 private:
  template <class T, int Rank>
  static detail::BufferShape shape_of(const T* data, const Extent<Rank>& extent) {
    return {data,
            &detail::type_tag<std::remove_const_t<T>>,
            sizeof(T),
            Rank,
            detail::pad(extent),
            {},
            !std::is_const_v<T>,
            std::is_trivially_copyable_v<T>};
  }

  template <class T, int Rank>
  Buffer<T, Rank> allocate(const Extent<Rank>& extent, bool is_private, detail::SourceLine where) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 64,
                  "the runtime owns only non-const, trivially copyable elements: wrap others");
    detail::BufferShape shape = shape_of<T>(nullptr, extent);
    shape.is_private = is_private;
    return Buffer<T, Rank>(detail::allocate_buffer(*core_, shape, where));
  }

  template <class T, int Rank>
  HostView<T, Rank> host_view_on(int root, const Access<T, Rank>& access,
                                 detail::SourceLine where) {
    auto task =
        detail::open_host_view_on(*core_, where, detail_ref(access.buffer), access.mode, root);
    return {root == rank() ? detail::host_view_of(access) : View<T, Rank>{}, access.buffer,
            std::move(task)};
  }

  // After an error, which has been reported.
  static Future<> launch(std::false_type /*is_valid*/, const auto&... /*arguments*/) {
    detail::kernel_has_a_mistake();
  }
  template <int Rank, class Code, class... Args>
  Future<> launch(std::true_type /*is_valid*/, const detail::LaunchRange<Rank>& range,
                  const Code& kernel, Args&&... args) {
    return Future<>(detail::launch<Rank>(*core_, needs_, {kernel.name(), range.where},
                                         detail::pad(range.box), kernel,
                                         std::forward<Args>(args)...));
  }

  // Not a unique_ptr: tasks still use it while the destructor waits for them.
  detail::Core* core_;
  detail::SubmissionNeeds needs_;
};

}  // namespace hetra

#undef HETRA_CALLER
