// Each of these forms puts the contexts of long loops in a list, and has a team run each entry.
// They differ in where the list is, and in who comes for it.
#include <algorithm>
#include <utility>

#include "passes/shared_loop.hpp"

namespace hetra::codegen {
namespace {

using detail::Nested;

// A loop that finds the worklist full runs in place.
constexpr Index worklist_capacity = 1 << 16;
// Half of CUDA's default limit on pending launches. The drain takes the entries that get none.
constexpr Index most_child_grids = 1024;
constexpr Index warp_size = 32;

class Collector : SharedLoop {
 public:
  Collector(const ir::Kernel& kernel, Cut cut, const Collective& how)
      : SharedLoop(kernel, std::move(cut)), how_(how) {
    const auto kind = is_global() ? ir::ParameterKind::workspace : ir::ParameterKind::local;
    counts_ = to_.array(kind, Type::i32, 2);  // of entries, and of child grids
    if (launches()) taken_ = to_.array(kind, Type::i32, worklist_capacity);
    lists_ = arrays_for(cut_.context(), kind, is_global() ? worklist_capacity : how.group);
  }

  ir::Kernel run() {
    if (is_global()) {
      // Every phase passes both, with nothing to do in one, which keeps barriers out of branches.
      produce();
      to_.barrier();
      serve_worklist();
    } else {
      reset_counts();
      to_.barrier();
      produce();
      to_.barrier();
      serve_group();
      to_.barrier();
    }
    return to_.finish();
  }

 private:
  bool is_global() const { return how_.form >= Nested::worklist; }
  bool launches() const { return how_.form >= Nested::warp_launch; }

  void reset_counts() {
    to_.when(leads(how_.group), [&] {
      for (const Index at : {0, 1}) to_.store(counts_, to_.index(at), int32(0));
    });
  }

  void produce() {
    const Arrival own = run_first_part();
    const Id is_long = to_.apply(Op::bit_and, to_.get(own.is_waiting),
                                 to_.apply(Op::less, to_.index(how_.threshold - 1), own.trips));
    const auto list_at = [&](Id slot) {
      to_.when(to_.apply(Op::less, slot, worklist_capacity), [&] {
        store_all(lists_, slot, own.context);
        if (launches()) to_.store(taken_, slot, int32(0));
        to_.set(own.is_waiting, to_.zero(Type::boolean));
      });
    };
    if (launches()) {
      list_and_launch(is_long, list_at);
    } else {
      to_.when(is_long, [&] { list_at(count_one(counts_, to_.index(0))); });
    }
    to_.when(to_.get(own.is_waiting), [&] {
      cut_.resume(cloner_, own.context);
      cloner_.copy(cut_.loop());
      cut_.finish(cloner_);
    });
  }

  // The long loops of a warp or a block get neighbouring entries, and one child grid.
  void list_and_launch(Id is_long, const std::function<void(Id)>& list_at) {
    const Index size =
        how_.form == Nested::warp_launch ? std::min(warp_size, how_.group) : how_.group;
    const int tallies = to_.array(ir::ParameterKind::local, Type::i32, how_.group / size);
    const int firsts = to_.array(ir::ParameterKind::local, Type::i32, how_.group / size);
    const Id team = to_.apply(Op::divide, to_.grid(Grid::local_id), size);
    const auto if_leader_has_any = [&](const std::function<void(Id)>& then) {
      to_.when(leads(size), [&] {
        const Id tally = to_.load(tallies, team);
        to_.when(to_.apply(Op::not_equal, tally, 0), [&] { then(tally); });
      });
    };
    const Id rank = to_.variable(to_.index(0));
    to_.when(leads(size), [&] { to_.store(tallies, team, int32(0)); });
    to_.barrier();
    to_.when(is_long, [&] { to_.set(rank, count_one(tallies, team)); });
    to_.barrier();
    if_leader_has_any(
        [&](Id tally) { to_.store(firsts, team, to_.fetch_add(counts_, to_.index(0), tally)); });
    to_.barrier();
    to_.when(is_long,
             [&] { list_at(to_.apply(Op::add, wide(to_.load(firsts, team)), to_.get(rank))); });
    to_.barrier();
    if_leader_has_any([&](Id tally) {
      const Id first = wide(to_.load(firsts, team));
      launch_children(
          first, to_.apply(Op::min, to_.apply(Op::add, first, wide(tally)), worklist_capacity));
    });
  }

  void launch_children(Id first, Id end) {
    const Id has_room = to_.apply(Op::less, count_one(counts_, to_.index(1)), most_child_grids);
    to_.when(to_.apply(Op::bit_and, has_room, to_.apply(Op::less, first, end)), [&] {
      const Id count = to_.apply(Op::subtract, end, first);
      to_.when(to_.emit({.op = Op::launch, .operands = {first, count}}), [&] {
        to_.loop({.op = Op::loop, .bits = stays_rolled}, first, end, std::nullopt,
                 [&](Id entry) { to_.store(taken_, entry, int32(1)); });
      });
    });
  }

  void serve_group() {
    const Id count = wide(to_.load(counts_, to_.index(0)));
    const Id team = to_.apply(Op::divide, to_.grid(Grid::local_id), how_.team);
    const Id none = to_.index(0);
    to_.loop({.op = Op::loop}, none, count, to_.index(how_.group / how_.team), [&](Id first) {
      const Id entry = to_.apply(Op::add, first, team);
      const Id exists = to_.apply(Op::less, entry, count);
      serve(to_.select(exists, entry, first), exists);
    });
  }

  void serve_worklist() {
    to_.when(is_phase(Phase::reset), [&] { reset_counts(); });
    const Id begin = to_.apply(Op::add, to_.grid(Grid::first_listed), to_.grid(Grid::group_id));
    const Id end =
        to_.variable(to_.select(is_phase(Phase::child), to_.apply(Op::add, begin, 1), begin));
    to_.when(is_phase(Phase::drain), [&] {
      to_.set(end, to_.apply(Op::min, wide(to_.load(counts_, to_.index(0))), worklist_capacity));
    });
    const Id last = to_.get(end);
    to_.loop({.op = Op::loop}, begin, last, to_.grid(Grid::group_count), [&](Id entry) {
      const Id is_due = to_.variable(to_.constant(Type::boolean, 1));
      if (launches()) {
        to_.when(is_phase(Phase::drain),
                 [&] { to_.set(is_due, to_.apply(Op::equal, to_.load(taken_, entry), 0)); });
      }
      serve(entry, to_.get(is_due));
    });
    to_.barrier();
  }

  // A team without an entry still goes through the motions, since they include barriers.
  void serve(Id entry, Id is_due) {
    cut_.resume(cloner_, load_all(lists_, entry));
    const Id none = to_.index(0);
    run_as_team(none, to_.select(is_due, trips(), none), how_.team);
    // The rest may read what the loop wrote, or write what it read.
    if (any_node(cloner_.from, loop_.blocks[0], [&](const ir::Node& node) {
          return is_access(node) &&
                 cloner_.from.parameters[node.parameter].kind == ir::ParameterKind::writable;
        })) {
      to_.barrier();
    }
    to_.when(to_.apply(Op::bit_and, is_due, leads(how_.team)), [&] { cut_.finish(cloner_); });
  }

  Collective how_;
  int counts_ = 0;
  int taken_ = 0;  // for each entry, whether a child grid has it
  std::vector<int> lists_;
};

}  // namespace

std::optional<ir::Kernel> collective(const ir::Kernel& kernel, const Collective& how) {
  auto cut = Cut::of(kernel);
  if (!cut) return std::nullopt;
  return Collector(kernel, std::move(*cut), how).run();
}

bool has_uneven_loop(const ir::Kernel& kernel) {
  const auto cut = Cut::of(kernel);
  return cut && cut->is_uneven();
}

}  // namespace hetra::codegen
