// Every form puts the contexts of long loops in a list, and has a team run each entry. They differ
// in where the list is, and in who comes for it.
#include <algorithm>

#include "passes/cut.hpp"
#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

using detail::Nested;

// A loop that finds the worklist full runs in place.
constexpr Index worklist_capacity = 1 << 16;
// Half of CUDA's default limit on pending launches. The drain takes the entries that get none.
constexpr Index most_child_grids = 1024;
constexpr Index warp_size = 32;

class Collector {
 public:
  Collector(const ir::Kernel& kernel, Cut cut, const Collective& how)
      : cut_(std::move(cut)),
        loop_(kernel[cut_.loop()]),
        how_(how),
        to_(kernel),
        cloner_(kernel, to_) {
    const auto kind = is_global() ? ir::ParameterKind::workspace : ir::ParameterKind::local;
    counts_ = to_.array(kind, Type::i32, 2);  // of entries, and of child grids
    if (launches()) taken_ = to_.array(kind, Type::i32, worklist_capacity);
    for (const Id id : cut_.context()) {
      lists_.push_back(
          to_.array(kind, kernel[id].type, is_global() ? worklist_capacity : how.group));
    }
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
  Id is_phase(Phase phase) {
    return to_.apply(Op::equal, to_.grid(Grid::phase), static_cast<Index>(phase));
  }
  Id lane_in(Index team) { return to_.apply(Op::remainder, to_.grid(Grid::local_id), team); }
  Id leads(Index team) { return to_.apply(Op::equal, lane_in(team), 0); }
  Id int32(Index value) { return to_.constant(Type::i32, value); }
  Id wide(Id value) { return to_.convert(Type::i64, value); }
  Id count_one(int array, Id at) { return wide(to_.fetch_add(array, at, int32(1))); }

  Id trips() {
    const Id begin = cloner_[loop_.operands[0]];
    const Id end = wide(to_.apply(Op::max, begin, cloner_[loop_.operands[1]]));
    return to_.apply(Op::subtract, end, wide(begin));
  }

  void reset_counts() {
    to_.when(leads(how_.group), [&] {
      for (const Index at : {0, 1}) to_.store(counts_, to_.index(at), int32(0));
    });
  }

  void produce() {
    std::vector<Id> saved;
    for (const Id id : cut_.context())
      saved.push_back(to_.variable(to_.zero(cloner_.from[id].type)));
    const Id is_waiting = to_.variable(to_.zero(Type::boolean));
    const Id is_long = to_.variable(to_.zero(Type::boolean));
    to_.when(to_.grid(Grid::in_range), [&] {
      cut_.begin(cloner_, [&](const std::vector<Id>& values) {
        for (std::size_t at = 0; at < saved.size(); ++at) to_.set(saved[at], values[at]);
        to_.set(is_waiting, to_.constant(Type::boolean, 1));
        to_.set(is_long, to_.apply(Op::less, to_.index(how_.threshold - 1), trips()));
      });
    });
    for (Id& value : saved) value = to_.get(value);

    const auto list_at = [&](Id slot) {
      to_.when(to_.apply(Op::less, slot, worklist_capacity), [&] {
        for (std::size_t at = 0; at < saved.size(); ++at) to_.store(lists_[at], slot, saved[at]);
        if (launches()) to_.store(taken_, slot, int32(0));
        to_.set(is_waiting, to_.zero(Type::boolean));
      });
    };
    if (launches()) {
      list_and_launch(to_.get(is_long), list_at);
    } else {
      to_.when(to_.get(is_long), [&] { list_at(count_one(counts_, to_.index(0))); });
    }
    to_.when(to_.get(is_waiting), [&] {
      cut_.resume(cloner_, saved);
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
    std::vector<Id> values(lists_.size());
    std::ranges::transform(lists_, values.begin(), [&](int list) { return to_.load(list, entry); });
    cut_.resume(cloner_, values);
    const Id begin = wide(cloner_[loop_.operands[0]]);
    const Id all = trips();
    const Id end = to_.select(is_due, all, to_.index(0));
    const Id lane = lane_in(how_.team);
    to_.loop(loop_, lane, end, to_.index(how_.team), [&](Id trip) {
      cloner_[cut_.loop()] = to_.convert(loop_.type, to_.apply(Op::add, begin, trip));
      cloner_.block(loop_.blocks[0]);
    });
    for (const Id id : loop_.blocks[0]) {
      const ir::Node& node = cloner_.from[id];
      if (node.op != Op::accumulate) continue;
      const Id total = cloner_[node.operands[0]];
      to_.set(total, to_.emit({.op = Op::combine,
                               .type = node.type,
                               .part = static_cast<int>(ir::Combine::add),
                               .bits = static_cast<std::uint64_t>(how_.team),
                               .operands = {to_.get(total)}}));
    }
    // The rest may read what the loop wrote, or write what it read.
    if (any_node(cloner_.from, loop_.blocks[0], [&](const ir::Node& node) {
          return is_access(node) &&
                 cloner_.from.parameters[node.parameter].kind == ir::ParameterKind::writable;
        })) {
      to_.barrier();
    }
    to_.when(to_.apply(Op::bit_and, is_due, leads(how_.team)), [&] { cut_.finish(cloner_); });
  }

  Cut cut_;
  const ir::Node& loop_;
  Collective how_;
  Builder to_;
  Cloner cloner_;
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
