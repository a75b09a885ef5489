// The compiled side of what the public headers have for ranks. One rank checks it all the same.
#include <hetra/runtime.hpp>

#include <fmt/core.h>

#include "core.hpp"
#include "ranks/blame.hpp"
#include "ranks/division.hpp"
#include "ranks/rank_group.hpp"
#include "support/text.hpp"
#include "unwinding.hpp"

namespace hetra {
namespace detail {
namespace {

[[noreturn]] void refuse_call(SourceLine where, std::string_view call, std::string_view why) {
  throw UsageError(fmt::format("{}: {}: {}", describe(where), call, why));
}

void require_shared(const BufferRef& buffer, SourceLine where, std::string_view call) {
  const auto& state = static_cast<const BufferState&>(*buffer.buffer());
  if (state.is_private) refuse_call(where, call, describe(state) + " is private to this rank");
  if (state.creator == 0) return;
  refuse_call(where, call, describe(state) + " was made in a task, so each rank has its own");
}

int ranks_of(const Core& core) { return core.group() ? core.group()->ranks() : 1; }

void require_rank(const Core& core, int rank, SourceLine where, std::string_view call) {
  if (rank >= 0 && rank < ranks_of(core)) return;
  refuse_call(where, call,
              fmt::format("there is no rank {}; they are 0 to {}", rank, ranks_of(core) - 1));
}

}  // namespace

void distribute(Core& core, const BufferRef& buffer, const SharedPartition& portions,
                SourceLine where) {
  runtime_call([&] {
    const SharedPartition owners = portions ? portions : partition_of({});
    core.require_program(where, "distribute", &buffer);
    require_shared(buffer, where, "distribute");
    const std::string flaw =
        owners->flaw({{}, buffer.box().extent()}, static_cast<BufferState*>(buffer.buffer())->rank,
                     ranks_of(core));
    if (!flaw.empty()) refuse_call(where, "distribute", flaw);
    if (RankGroup* group = core.begin_spanning()) group->distribute(buffer, owners, where);
  });
}

Ownership<3> ownership_of(Core& core, const BufferRef& buffer, SourceLine where) {
  core.require_program(where, "ownership", &buffer);
  const Directory* directory = static_cast<BufferState*>(buffer.buffer())->find<Directory>();
  if (!directory) return {};
  const Extent3& corner = buffer.box().lo;
  Ownership<3> portions;
  for (const auto& [box, owner] : directory->owners().within(buffer.box())) {
    if (owner.is_one())
      portions.push_back({shifted(box, {-corner[0], -corner[1], -corner[2]}), owner.number()});
  }
  return portions;
}

void drop_copies(Core& core, const BufferRef& buffer, SourceLine where) {
  runtime_call([&] {
    core.require_program(where, "drop_copies", &buffer);
    if (RankGroup* group = core.spanning_group()) group->drop_copies(buffer, where);
  });
}

TaskHandle open_host_view_on(Core& core, SourceLine where, const BufferRef& buffer, Mode mode,
                             int rank) {
  return runtime_call([&] {
    const std::string_view call = mode == Mode::in ? "gather" : "scatter";
    core.require_program(where, call, &buffer);
    require_shared(buffer, where, call);
    require_rank(core, rank, where, call);
    const AccessRecord access{buffer.buffer(), buffer.box(), nullptr, mode};
    RankGroup* const group = core.begin_spanning();
    return group != nullptr ? group->open_view(where, access, rank) : core.open_view(where, access);
  });
}

std::vector<std::string> all_gather(Core& core, std::string own, SourceLine where) {
  return runtime_call([&]() -> std::vector<std::string> {
    core.require_program(where, "all_gather");
    if (!core.group()) return {std::move(own)};
    return core.group()->collective("all_gather", where).all_gather(std::move(own));
  });
}

std::string all_reduce(Core& core, std::string own, const CombineBytes& combine, SourceLine where) {
  return runtime_call([&] {
    core.require_program(where, "all_reduce");
    if (!core.group()) return std::move(own);
    return core.group()->collective("all_reduce", where).all_reduce(std::move(own), combine);
  });
}

BytesByRank all_to_all(Core& core, BytesByRank own, SourceLine where) {
  return runtime_call([&] {
    core.require_program(where, "all_to_all");
    for (const auto& [to, bytes] : own) require_rank(core, to, where, "all_to_all");
    if (!core.group()) return std::move(own);
    return core.group()->collective("all_to_all", where).all_to_all(std::move(own));
  });
}

void begin_exchange(Core& core, std::span<const RankAndBuffer> sends,
                    std::span<const RankAndBuffer> receives, SourceLine where) {
  runtime_call([&] {
    core.require_program(where, "exchange");
    const int own = core.group() ? core.group()->rank() : 0;
    const auto to_itself = [&](std::span<const RankAndBuffer> list) {
      std::vector<Extent3> extents;
      for (const auto& [other, buffer] : list) {
        core.require_program(where, "exchange", &buffer);
        require_rank(core, other, where, "exchange");
        if (!state_of(buffer).is_private)
          refuse_call(where, "exchange", describe(state_of(buffer)) + " is not a private_buffer()");
        if (other == own) extents.push_back(buffer.box().extent());
      }
      return extents;
    };
    if (to_itself(sends) != to_itself(receives))
      refuse_call(where, "exchange",
                  fmt::format("rank {} does not receive what it sends to itself", own));
    core.begin_spanning();
  });
}

void exchange(Core& core, std::span<const RankAndBuffer> sends,
              std::span<const RankAndBuffer> receives, SourceLine where) {
  if (RankGroup* group = core.group())
    runtime_call([&] { group->exchange(sends, receives, where); });
}

}  // namespace detail

int Runtime::rank() const { return core_->group() ? core_->group()->rank() : 0; }

int Runtime::ranks() const { return detail::ranks_of(*core_); }

void Runtime::together(const std::function<void()>& work, detail::SourceLine where) {
  if (!core_->group()) return work();
  detail::runtime_call([&] {
    detail::succeed_together([&] { work(); },
                             [&](const std::string& own) {
                               core_->require_program(where, "together");
                               detail::Peers& peers = core_->group()->collective("together", where);
                               const auto either = [](const std::string& a, const std::string& b) {
                                 return std::max(a, b);
                               };
                               // Only a failure is worth hearing from every rank.
                               return peers.all_combine(own.substr(0, 1), either).empty()
                                          ? std::vector<std::string>{}
                                          : peers.all_gather(own);
                             });
  });
}

MessageCount Runtime::messages_sent() const {
  return core_->group() ? core_->group()->messages().messages_sent() : MessageCount{};
}

MessageCount Runtime::messages_received() const {
  return core_->group() ? core_->group()->messages().messages_received() : MessageCount{};
}

}  // namespace hetra
