#include "ranks/reductions.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "launch/private_copies.hpp"
#include "ranks/rank_tree.hpp"

namespace hetra::detail {
namespace {

// Every access is compared with each.
constexpr std::size_t most_open = 32;

template <class Real>
bool agree_to_rounding(const std::byte* own, const std::byte* theirs, std::size_t bytes,
                       double scale) {
  const double tolerance = std::sqrt(std::numeric_limits<Real>::epsilon());
  const auto agree = [&](double a, double b) {
    if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    return std::abs(a - b) <= tolerance * std::max({std::abs(a), std::abs(b), scale});
  };
  const auto* const first = reinterpret_cast<const Real*>(own);
  const std::span mine(first, bytes / sizeof(Real));
  return std::equal(mine.begin(), mine.end(), reinterpret_cast<const Real*>(theirs), agree);
}

void adopt_if_alike(BufferState& buffer, const Box3& box, NumberKind number,
                    const std::byte* theirs) {
  const HostBox memory = host_box_of(buffer, box);
  const std::scoped_lock lock(buffer.mutex);
  const double scale = std::exchange(buffer.largest_part, 0);
  for (std::size_t done = 0; done < memory.size(); done += memory.run()) {
    const std::byte* own = memory.at(done);
    const bool is_alike = number == NumberKind::f32
                              ? agree_to_rounding<float>(own, theirs + done, memory.run(), scale)
                          : number == NumberKind::f64
                              ? agree_to_rounding<double>(own, theirs + done, memory.run(), scale)
                              : std::memcmp(own, theirs + done, memory.run()) == 0;
    if (is_alike) continue;
    throw UsageError(fmt::format(
        "the ranks disagree on {}, which is reduced into. What is not distributed has one value "
        "on all ranks; to combine different ones, distribute the inputs or use all_gather()",
        describe(buffer)));
  }
  memory.unpack_from(theirs);
}

}  // namespace

void Reductions::join(const AccessRecord& access, const Operand& operand, RankId rank) {
  BufferState& buffer = state_of(access);
  Directory& directory = *buffer.find<Directory>();
  auto open = std::ranges::find_if(open_, [&](const Open& other) {
    return other.access.buffer == access.buffer && other.access.box == access.box &&
           other.access.operation == access.operation &&
           (other.ranks.front() == every_rank) == (rank == every_rank);
  });
  if (open == open_.end()) {
    close(buffer, access.box);
    if (open_.size() == most_open) close(state_of(open_.front().access), open_.front().access.box);
    const RankId owner = directory.owners().of(access.box);
    const RankId first = rank == every_rank || owner == no_rank ? rank : owner;
    // Only the first rank's starting value counts, and each rank has set its own wrapped memory.
    if (rank != every_rank && !buffer.owned() && directory.is_everywhere(access.box))
      compare(access, operand.number);
    Shipments shipments;
    directory.read(access.box, first, shipments);
    messages_.ship(buffer, shipments);
    directory.withhold(access.box, first.number());
    open = open_.insert(open_.end(), {buffer.new_reference(), access, operand, {first}});
  }
  if (open->has_all || std::ranges::count(open->ranks, rank) > 0) return;
  if (rank == several_ranks) {
    open->has_all = true;
    if (std::ranges::count(open->ranks, RankId(rank_)) == 0) clear_to_identity(access, operand);
    return;
  }
  open->ranks.push_back(rank);
  if (rank == rank_) clear_to_identity(access, operand);
}

void Reductions::clear_to_identity(const AccessRecord& access, const Operand& operand) {
  const BufferState& buffer = state_of(access);
  const HostBox memory = host_box_of(buffer, access.box);
  const AccessRecord overwriting{access.buffer, access.box, nullptr, Mode::overwrite};
  messages_.submit_chore("begin reduction", {&overwriting, 1},
                         [memory, size = buffer.element_size, fill = operand.fill] {
                           for (std::size_t done = 0; done < memory.size(); done += memory.run()) {
                             fill(memory.at(done), static_cast<Index>(memory.run() / size));
                           }
                         });
}

void Reductions::close(const BufferState& buffer, const Box3& box) {
  open_.remove_if([&](const Open& open) {
    if (open.access.buffer != &buffer || !overlap(open.access.box, box)) return false;
    finish(open);
    return true;
  });
}

void Reductions::close_all() {
  for (const Open& open : std::exchange(open_, {})) finish(open);
}

// Down a tree. Elements that are not numbers cannot be compared, so each rank keeps its
// own.
void Reductions::compare(const AccessRecord& access, NumberKind number) {
  BufferState& buffer = state_of(access);
  const Box3& box = access.box;
  if (number == NumberKind::other && buffer.element_size > 1) return;
  const TreePlace place(rank_, ranks_);
  if (const auto parent = place.parent()) {
    const BufferRef theirs = messages_.ship_aside(buffer, {box, *parent, rank_});
    const AccessRecord accesses[]{{&buffer, box, nullptr, Mode::inout},
                                  {theirs.buffer(), theirs.box(), nullptr, Mode::in}};
    messages_.submit_chore("compare reduction", accesses,
                           [&buffer, box, number, values = theirs.buffer()->host] {
                             adopt_if_alike(buffer, box, number, values);
                           });
  }
  for (const int child : place.children()) messages_.ship_aside(buffer, {box, rank_, child});
}

void Reductions::combine_from(const Open& open, int rank) {
  BufferState& buffer = state_of(open.access);
  const Box3& box = open.access.box;
  const BufferRef part = messages_.ship_aside(buffer, {box, rank, rank_});
  const AccessRecord accesses[]{{&buffer, box, nullptr, Mode::inout},
                                {part.buffer(), part.box(), nullptr, Mode::in}};
  messages_.submit_chore("combine reduction", accesses,
                         [&buffer, box, operand = open.operand, from = part.buffer()->host] {
                           combine_into(buffer, box, operand, from);
                         });
}

// Up a tree, in an order that depends only on the program.
void Reductions::finish(const Open& open) {
  BufferState& buffer = state_of(open.access);
  const Box3& box = open.access.box;
  const std::vector<RankId>& ranks = open.ranks;
  const int first = ranks.front().number();
  const auto count = open.has_all ? ranks_ : static_cast<int>(ranks.size());
  const auto own = open.has_all
                       ? (rank_ - first + ranks_) % ranks_
                       : static_cast<int>(std::ranges::find(ranks, RankId(rank_)) - ranks.begin());
  const auto rank_at = [&](int place) {
    return open.has_all ? (first + place) % ranks_
                        : ranks[static_cast<std::size_t>(place)].number();
  };
  if (own < count) {
    const TreePlace place(own, count);
    for (const int child : place.children()) combine_from(open, rank_at(child));
    if (const auto parent = place.parent())
      messages_.ship_aside(buffer, {box, rank_, rank_at(*parent)});
  }
  Shipments shipments;
  if (ranks.front() == every_rank) compare(open.access, open.operand.number);
  buffer.find<Directory>()->write(box, ranks.front(), shipments);
  messages_.ship(buffer, shipments);
}

}  // namespace hetra::detail
