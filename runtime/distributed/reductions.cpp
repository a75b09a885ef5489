#include "distributed/reductions.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// Every access is compared with each.
constexpr std::size_t most_open = 32;

}  // namespace

void Reductions::join(const AccessRecord& access, const Operand* operand, int rank) {
  BufferState& buffer = state_of(access);
  Directory& directory = *buffer.directory;
  auto open = std::ranges::find_if(open_, [&](const Open& other) {
    return other.access.buffer == access.buffer && other.access.box == access.box &&
           other.access.operation == access.operation &&
           (other.ranks.front() == every_rank) == (rank == every_rank);
  });
  if (open == open_.end()) {
    close(buffer, access.box);
    if (open_.size() == most_open) close(state_of(open_.front().access), open_.front().access.box);
    const int owner = directory.owner_of(access.box);
    const int first = rank == every_rank || owner == no_rank ? rank : owner;
    Shipments shipments;
    directory.read(access.box, first, shipments);
    courier_.ship(buffer, shipments);
    directory.withhold(access.box, std::max(first, 0));
    open = open_.insert(open_.end(), {buffer.new_reference(), access, {}, {first}});
    if (rank != every_rank) open->combine = operand->combine;
  }
  if (std::ranges::count(open->ranks, rank) > 0) return;
  open->ranks.push_back(rank);
  if (rank == rank_) clear_to_identity(access, *operand);
}

void Reductions::clear_to_identity(const AccessRecord& access, const Operand& operand) {
  const BufferState& buffer = state_of(access);
  const HostBox memory(buffer.host, buffer.strides, buffer.element_size, access.box);
  const AccessRecord overwriting{access.buffer, access.box, nullptr, Mode::out};
  courier_.submit_chore("begin reduction", {&overwriting, 1},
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

// Up a binomial tree, in an order that depends only on the program.
void Reductions::finish(const Open& open) {
  BufferState& buffer = state_of(open.access);
  const Box3& box = open.access.box;
  const std::vector<int>& ranks = open.ranks;
  for (std::size_t gap = 1; gap < ranks.size(); gap *= 2) {
    for (std::size_t to = 0; to + gap < ranks.size(); to += 2 * gap) {
      const BufferRef part = courier_.ship_aside(buffer, {box, ranks[to + gap], ranks[to]});
      if (part.buffer() == nullptr) continue;
      const AccessRecord accesses[]{{&buffer, box, nullptr, Mode::inout},
                                    {part.buffer(), part.box(), nullptr, Mode::in}};
      courier_.submit_chore("combine reduction", accesses,
                            [combine = open.combine, target = buffer.host_view(box),
                             from = part.buffer()->host] { combine(target, from, 1); });
    }
  }
  Shipments shipments;
  buffer.directory->write(box, std::max(ranks.front(), 0), shipments);
  courier_.ship(buffer, shipments);
}

}  // namespace hetra::detail
