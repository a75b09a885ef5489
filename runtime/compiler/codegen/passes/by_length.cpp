// The nested form that gives each loop as many items as its length can use. A short one stays with
// its own item, and a middling one gets a team of its group. A long one is cut into pieces, which
// the teams of a later launch share, and a last launch adds up their totals.
//
// A loop's totals are added in an order that depends only on its length.
#include <algorithm>
#include <array>

#include "passes/shared_loop.hpp"

namespace hetra::codegen {
namespace {

// A team takes the loops that have at least a trip for each of its items.
constexpr std::array<Index, 2> team_sizes{4, 32};
// A piece is long enough to hide the cost of finding it. One item adds up a loop's pieces, so a
// huge loop gets longer ones.
constexpr Index piece_trips = 2048;
constexpr Index most_pieces = 4096;
// A loop that finds no room in the list gets a team of its own group.
constexpr Index listed_pieces = 1 << 17;

class ByLength : SharedLoop {
 public:
  ByLength(const ir::Kernel& kernel, Cut cut, const Collective& how)
      : SharedLoop(kernel, std::move(cut)), group_(how.group), threshold_(how.threshold) {}

  // Every phase passes all the barriers, mostly with nothing to do, which keeps them out of
  // branches.
  ir::Kernel run() {
    reset_counts();
    to_.barrier();
    const Arrival own = run_first_part();
    list_pieces(own);
    const Id has_team = join_queue(own);
    to_.barrier();
    for (std::size_t size = 0; size < team_sizes.size(); ++size) serve_queue(size);
    to_.barrier();
    finish_own(own, has_team);
    to_.barrier();
    run_pieces();
    to_.barrier();
    finish_listed();
    return to_.finish();
  }

 private:
  Index team_of(std::size_t size) const { return std::min(team_sizes[size], group_); }
  Id item() { return to_.grid(Grid::local_id); }
  Id is_at_least(Id value, Index least) { return to_.apply(Op::less, to_.index(least - 1), value); }
  Id divided_up(Id value, Id by) {
    return to_.apply(Op::divide, to_.apply(Op::add, value, to_.apply(Op::subtract, by, 1)), by);
  }
  Id pieces_for(Id length) {
    const Id pieces = divided_up(length, to_.index(piece_trips));
    return to_.apply(Op::max, to_.apply(Op::min, pieces, most_pieces), 1);
  }

  std::vector<Id> current_totals() {
    std::vector<Id> values(totals().size());
    std::ranges::transform(totals(), values.begin(), [&](Id id) { return to_.get(cloner_[id]); });
    return values;
  }

  void add_to_totals(const std::vector<Id>& terms) {
    const std::vector<Id> before = current_totals();
    for (std::size_t at = 0; at < terms.size(); ++at)
      to_.set(cloner_[totals()[at]], to_.apply(Op::add, before[at], terms[at]));
  }

  void reset_counts() {
    to_.when(leads(group_), [&] {
      for (const Index size : {0, 1}) to_.store(queue_lengths_, to_.index(size), int32(0));
      const Id is_first = to_.apply(Op::equal, to_.grid(Grid::group_id), 0);
      to_.when(to_.apply(Op::bit_and, is_first, is_phase(Phase::reset)),
               [&] { to_.store(list_length_, to_.index(0), int32(0)); });
    });
  }

  // A loop's pieces are neighbours in the list, and the first has its context.
  void list_pieces(const Arrival& own) {
    const Id is_long = is_at_least(own.trips, threshold_);
    to_.when(to_.apply(Op::bit_and, to_.get(own.is_waiting), is_long), [&] {
      const Id pieces = pieces_for(own.trips);
      const Id first = to_.fetch_add(list_length_, to_.index(0), to_.convert(Type::i32, pieces));
      const Id end = to_.apply(Op::add, wide(first), pieces);
      const Id fits = to_.apply(Op::less, end, listed_pieces + 1);
      const Id mark = to_.select(fits, first, int32(-1));
      to_.loop({.op = Op::loop, .bits = runs_about_once}, wide(first),
               to_.apply(Op::min, end, listed_pieces), std::nullopt,
               [&](Id piece) { to_.store(first_pieces_, piece, mark); });
      to_.when(
          fits,
          [&] {
            store_all(listed_contexts_, wide(first), own.context);
            to_.set(own.is_waiting, to_.zero(Type::boolean));
          },
          [&] {
            // The length would otherwise grow until it overflowed.
            to_.atomic(ir::Atomic::min, list_length_, to_.index(0), int32(listed_pieces));
          });
    });
  }

  // The two queues share one array, which they fill from its two ends.
  Id place_in_queue(Id is_wide, Id rank) {
    return to_.select(is_wide, to_.apply(Op::subtract, to_.index(group_ - 1), rank), rank);
  }

  Id join_queue(const Arrival& own) {
    const Id has_team =
        to_.apply(Op::bit_and, to_.get(own.is_waiting), is_at_least(own.trips, team_of(0)));
    to_.when(has_team, [&] {
      store_all(queued_contexts_, item(), own.context);
      const Id is_wide = is_at_least(own.trips, team_of(1));
      const Id rank = count_one(queue_lengths_, to_.select(is_wide, to_.index(1), to_.index(0)));
      to_.store(queues_, place_in_queue(is_wide, rank), to_.convert(Type::i32, item()));
    });
    return has_team;
  }

  // A team without a loop repeats the first team's context with no trips, since combining totals
  // may take barriers.
  void serve_queue(std::size_t size) {
    const Index team = team_of(size);
    const Id length = wide(to_.load(queue_lengths_, to_.index(static_cast<Index>(size))));
    const Id own_team = to_.apply(Op::divide, item(), team);
    const Id is_wide = to_.constant(Type::boolean, static_cast<Index>(size));
    const Id none = to_.index(0);
    to_.loop({.op = Op::loop}, none, length, to_.index(group_ / team), [&](Id round) {
      const Id rank = to_.apply(Op::add, round, own_team);
      const Id exists = to_.apply(Op::less, rank, length);
      const Id owner =
          wide(to_.load(queues_, place_in_queue(is_wide, to_.select(exists, rank, round))));
      cut_.resume(cloner_, load_all(queued_contexts_, owner));
      run_as_team(none, to_.select(exists, trips(), none), team);
      to_.when(to_.apply(Op::bit_and, exists, leads(team)),
               [&] { store_all(queued_totals_, owner, current_totals()); });
    });
  }

  // Each item ends its own iteration, so neighbours still store their results side by side.
  void finish_own(const Arrival& own, Id has_team) {
    to_.when(to_.get(own.is_waiting), [&] {
      cut_.resume(cloner_, own.context);
      to_.when(
          has_team, [&] { add_to_totals(load_all(queued_totals_, item())); },
          [&] { cloner_.copy(cut_.loop()); });
      cut_.finish(cloner_);
    });
  }

  // 0 in any other phase, in which the list may be changing.
  Id list_length_in(Phase phase) {
    const Id length = to_.variable(int32(0));
    to_.when(is_phase(phase), [&] { to_.set(length, to_.load(list_length_, to_.index(0))); });
    return to_.apply(Op::min, wide(to_.get(length)), listed_pieces);
  }

  void run_pieces() {
    const Index team = team_of(1);
    const Index teams = group_ / team;
    const Id length = list_length_in(Phase::drain);
    const Id own_team = to_.apply(Op::divide, item(), team);
    const Id begin = to_.apply(Op::multiply, to_.grid(Grid::group_id), teams);
    const Id step = to_.apply(Op::multiply, to_.grid(Grid::group_count), teams);
    to_.loop({.op = Op::loop, .bits = runs_about_once}, begin, length, step, [&](Id round) {
      const Id piece = to_.apply(Op::add, round, own_team);
      const Id is_listed = to_.apply(Op::less, piece, length);
      const Id first = wide(to_.load(first_pieces_, to_.select(is_listed, piece, round)));
      const Id exists = to_.apply(Op::bit_and, is_listed, is_at_least(first, 0));
      cut_.resume(cloner_, load_all(listed_contexts_, to_.apply(Op::max, first, 0)));
      const Id all = to_.select(exists, trips(), to_.index(0));
      // Longer pieces are a multiple of the usual ones, which keeps them aligned.
      const Id size = to_.apply(Op::multiply, divided_up(all, to_.index(piece_trips * most_pieces)),
                                piece_trips);
      const Id from = to_.apply(Op::multiply, to_.apply(Op::subtract, piece, first), size);
      run_as_team(from, to_.apply(Op::min, to_.apply(Op::add, from, size), all), team);
      to_.when(to_.apply(Op::bit_and, exists, leads(team)),
               [&] { store_all(piece_totals_, piece, current_totals()); });
    });
  }

  void finish_listed() {
    const Id length = list_length_in(Phase::finish);
    const Id begin =
        to_.apply(Op::add, to_.apply(Op::multiply, to_.grid(Grid::group_id), group_), item());
    const Id step = to_.apply(Op::multiply, to_.grid(Grid::group_count), group_);
    to_.loop({.op = Op::loop, .bits = runs_about_once}, begin, length, step, [&](Id first) {
      to_.when(to_.apply(Op::equal, wide(to_.load(first_pieces_, first)), first), [&] {
        cut_.resume(cloner_, load_all(listed_contexts_, first));
        to_.loop({.op = Op::loop}, first, to_.apply(Op::add, first, pieces_for(trips())),
                 std::nullopt, [&](Id piece) { add_to_totals(load_all(piece_totals_, piece)); });
        cut_.finish(cloner_);
      });
    });
  }

  static constexpr auto local = ir::ParameterKind::local;
  static constexpr auto global = ir::ParameterKind::workspace;

  Index group_;
  Index threshold_;
  int queue_lengths_ = to_.array(local, Type::i32, team_sizes.size());
  int queues_ = to_.array(local, Type::i32, group_);  // of items
  // These two have a place for each item.
  std::vector<int> queued_contexts_ = arrays_for(cut_.context(), local, group_);
  std::vector<int> queued_totals_ = arrays_for(totals(), local, group_);
  int list_length_ = to_.array(global, Type::i32, 1);
  // For each piece, its loop's first, or -1 if that loop did not fit.
  int first_pieces_ = to_.array(global, Type::i32, listed_pieces);
  std::vector<int> listed_contexts_ = arrays_for(cut_.context(), global, listed_pieces);
  std::vector<int> piece_totals_ = arrays_for(totals(), global, listed_pieces);
};

}  // namespace

std::optional<ir::Kernel> shared_by_length(const ir::Kernel& kernel, const Collective& how) {
  auto cut = Cut::of(kernel);
  if (!cut) return std::nullopt;
  return ByLength(kernel, std::move(*cut), how).run();
}

}  // namespace hetra::codegen
