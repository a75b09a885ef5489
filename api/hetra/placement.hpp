// Irregular work in pieces, such as the grids of a mesh, that stay on their devices for many steps:
// docs/pieces.md.
#pragma once

#include <hetra/policy.hpp>
#include <hetra/runtime.hpp>
#include <hetra/sequence.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace hetra {

namespace detail {

struct PlacementState;

struct Share : Hint {
  Index items = 0;
};

template <class T>
Index items_in([[maybe_unused]] const T& argument) {
  if constexpr (std::is_same_v<T, Share>) return argument.items;
  return 0;
}

// What the body of a sequence gets for an argument, from what a task's would or from the argument.
template <class T>
auto as_local(const T& given) {
  if constexpr (requires { given.mode, given.buffer; }) {
    return Local(given.buffer);
  } else if constexpr (requires { given.stride(0), given.data(); }) {
    return Local(View(given));  // NOLINT(cppcoreguidelines-slicing): sequences check no indices
  } else if constexpr (
      requires { given[0].buffer, given[0].mode; } ||
      requires { given[0].stride(0), given[0].data(); }) {
    std::vector<decltype(as_local(given[0]))> locals;
    locals.reserve(given.size());
    for (const auto& each : given) locals.push_back(as_local(each));
    return locals;
  } else {
    return given;
  }
}

}  // namespace detail

// For Site::submit: the sequence does one round of the placement's work on so many of its items.
// The runtime learns each device's speed from those that say so.
inline detail::Share share(Index items) { return {{}, items}; }

// One of this rank's devices, as a place for pieces. It is a handle, and any thread may use it.
class Site {
 public:
  int device() const;  // its place in Runtime::devices(), or after them for the CPU
  bool is_cpu() const;
  bool operator==(const Site& other) const { return device() == other.device(); }

  // How many items one sequence should have at most, if its arrays and temporaries take so many
  // bytes for each: what suits a core's cache and leaves work for every core, or what fits the
  // accelerator's memory.
  Index most_items(std::size_t bytes_for_each) const;
  // Groups consecutive boxes, with so many items each, into batches that are worth a sequence.
  std::vector<Segment> batches(std::span<const Index> items, std::size_t bytes_for_each) const;

  // Runs body(sequence, arguments...) on this site. It gets a Local for each access, and a vector
  // of those for a vector. The hints are share(), and for the CPU cost() and priority(). The body
  // only launches kernels, and must own what it refers to: the CPU calls it later in a task, and
  // for an accelerator it is called at once.
  //
  //   site.submit("smooth", [=](Sequence& sequence, auto from, auto to) {
  //     const auto halfway = sequence.temporary<double>(from.extent());
  //     sequence.parallel_for(range, smooth, in(from), out(halfway));
  //     sequence.parallel_for(range, smooth, in(halfway), out(to));
  //   }, in(u), out(v), share(range.size()));
  template <class Body, class... Args>
  void submit(detail::Label name, Body body, const Args&... args) const {
    const Index items = (detail::items_in(args) + ... + 0);
    const detail::Timed timed = start_stopwatch(name, items);
    if (!runs_tasks()) {
      return detail::without_hints(
          [&](const auto&... given) {
            Sequence sequence(Sequence::Where::launches, name.where, state_.get(), timed);
            body(sequence, detail::as_local(given)...);
          },
          args...);
    }
    auto run = [body = std::move(body), line = name.where,
                is_dry = runtime().config().dry_run](const auto&... given) {
      if (is_dry) return;
      Sequence sequence(Sequence::Where::task, line);
      body(sequence, detail::as_local(given)...);
    };
    const auto for_task = [&]<class A>(const A& argument) -> const auto& {
      if constexpr (std::is_same_v<A, detail::Share>) {
        return timed;
      } else {
        return argument;
      }
    };
    // A cost among the arguments comes later, and so replaces this one.
    runtime().submit(name, std::move(run), cost(cost_of(items)), for_task(args)...);
  }

  Runtime& runtime() const;

 private:
  friend class Placement;

  explicit Site(std::shared_ptr<detail::SiteState> state) : state_(std::move(state)) {}
  // Under --check the CPU's kernels are launches too, since only those are checked.
  bool runs_tasks() const;
  Cost cost_of(Index items) const;
  detail::Timed start_stopwatch(const detail::Label& name, Index items) const;

  std::shared_ptr<detail::SiteState> state_;
};

// A site for each of a list of pieces. They are shared among this rank's devices as a launch is, by
// --split and the speeds learned under this name, or piece by piece if --scheduler names a policy.
// Each rank places its own pieces, and keeps their data in private buffers.
class Placement {
 public:
  // `items` has each piece's size, with neighbours near each other. `for_each_item` is the cost of
  // one round: its flops, and the bytes that would move with the item. Throws UsageError.
  Placement(Runtime& runtime, detail::Label name, std::span<const Index> items, Cost for_each_item);

  const Site& operator[](std::size_t piece) const;
  std::size_t size() const { return sites_.size(); }

  // Asks the policy again, with the speeds of the sequences that have ended since. Returns nothing
  // if the pieces should stay. Otherwise the caller moves its data to the new sites.
  std::optional<Placement> revised() const;

 private:
  Placement(std::shared_ptr<const detail::PlacementState> state, const Placement* earlier);

  std::shared_ptr<const detail::PlacementState> state_;
  std::vector<Site> sites_;
};

}  // namespace hetra
