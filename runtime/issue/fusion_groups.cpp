#include "issue/fusion_groups.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

using Source = FusionGroup::Source;

// A larger kernel would need too many registers, and OpenCL limits its parameters to 1 KiB.
constexpr std::size_t most_fused_nodes = 600;
constexpr std::size_t most_parameter_words = 120;
constexpr int words_of_view = 5;
constexpr std::size_t most_fused_launches = 6;
// How many groups an earlier one may pass, to join a later launch.
constexpr std::ptrdiff_t most_passed = 3;

const ir::Parameter& parameter_of(const Source& source) {
  return source.member->kernel().parameters[source.argument];
}

bool is_same_view(const Source& a, const Source& b) {
  const ir::Parameter& one = parameter_of(a);
  const ir::Parameter& other = parameter_of(b);
  if (a.view().memory == nullptr || a.view().memory != b.view().memory ||
      one.kind == ir::ParameterKind::reduced || other.kind == ir::ParameterKind::reduced)
    return false;
  for (int d = 3 - one.rank; d < 3; ++d) {
    if (a.view().strides[d] != b.view().strides[d]) return false;
  }
  return a.view().offset == b.view().offset && a.view().extent == b.view().extent &&
         one.type == other.type && one.components == other.components &&
         one.layout == other.layout && one.rank == other.rank;
}

// Such a launch is a repetition, of a benchmark perhaps, and not the next stage of a step.
bool repeats(const HeldLaunch& earlier, const HeldLaunch& later) {
  return &earlier.kernel() == &later.kernel() &&
         std::ranges::is_permutation(earlier.launch->views, later.launch->views, {},
                                     &RawView::memory, &RawView::memory);
}

// The program has let go of the buffer, and no launch but these will ever see it.
bool is_dropped(const Source& source, const FusionGroup& group) {
  if (source.member->about->is_fold) return false;
  const BufferState& buffer = state_of(*source.member->about->workload->access_of(source.argument));
  std::ptrdiff_t accesses = 0;
  for (const HeldLaunch* member : group.members) {
    const Workload& workload = *member->about->workload;
    if (member->about->is_fold || !member->about->is_planned_in_full || member->about->is_copied)
      return false;
    accesses += std::ranges::count(workload.submission().accesses, &buffer, &AccessRecord::buffer);
  }
  return buffer.owned() && buffer.holders == accesses;
}

}  // namespace

const FusionGrouper::Facts& FusionGrouper::facts_of(const HeldLaunch& launch) {
  const auto [entry, is_new] = facts_.try_emplace(&launch.kernel());
  Facts& facts = entry->second;
  if (!is_new) return facts;
  const auto is_loop = [](const ir::Node& node) { return node.op >= ir::Op::loop_while; };
  // Its search for the row does not count as a loop.
  const bool is_over_table = launch.about->workload->submission().is_over_table;
  facts = {argument_uses(launch.kernel()),
           std::ranges::count_if(launch.kernel().nodes, is_loop) > (is_over_table ? 1 : 0)};
  if (is_over_table) facts.over_table = formulas_.accesses_of(launch.kernel());
  return facts;
}

bool FusionGrouper::is_pointwise(const Source& a, const Source& b) {
  if (!is_same_view(a, b)) return false;
  const Facts& one = facts_of(*a.member);
  const Facts& other = facts_of(*b.member);
  if (one.over_table.empty() || other.over_table.empty())
    return use_of(a).own && use_of(a).own == use_of(b).own;
  return a.member->launch->chunk == b.member->launch->chunk &&
         is_same_view({a.member, table_parameter}, {b.member, table_parameter}) &&
         are_pointwise(one.over_table[a.argument], other.over_table[b.argument]);
}

FusionGrouper::Relation FusionGrouper::relation(const HeldLaunch& earlier,
                                                const HeldLaunch& later) {
  Relation closest = Relation::apart;
  for (Source a{&earlier}; a.argument < earlier.launch->views.size(); ++a.argument) {
    for (Source b{&later}; a.view().memory != nullptr && b.argument < later.launch->views.size();
         ++b.argument) {
      if (a.view().memory != b.view().memory) continue;
      closest = std::max(closest, !use_of(a).writes && !use_of(b).writes ? Relation::share_inputs
                                  : is_pointwise(a, b)                   ? Relation::pointwise
                                                                         : Relation::entangled);
    }
  }
  return closest;
}

FusionGrouper::Relation FusionGrouper::relation(const FusionGroup& group, const HeldLaunch& later) {
  Relation closest = Relation::apart;
  for (const HeldLaunch* member : group.members)
    closest = std::max(closest, relation(*member, later));
  return closest;
}

bool FusionGrouper::may_join(const FusionGroup& group, const HeldLaunch& launch) {
  const Box3 range = hull(group.range, launch.launch->chunk);
  std::size_t nodes = 0;
  std::size_t words = 0;
  int reducers = 0;
  int folds = 0;
  const auto fits = [&](const HeldLaunch* member) {
    const Batchable& about = *member->about;
    nodes += member->kernel().nodes.size();
    for (const ir::Parameter& parameter : member->kernel().parameters)
      words += parameter.kind == ir::ParameterKind::scalar ? parameter.components : words_of_view;
    reducers += about.specialisation.reductions.empty() ? 0 : 1;
    folds += about.is_fold ? 1 : 0;
    const Index items = member->launch->chunk.size();
    // A kernel with loops is seldom bound by memory, and has passes that need it as it is.
    return member->kernel().rank == launch.kernel().rank && !about.specialisation.aliased &&
           (about.is_fold ? items == range.size()
                          : !facts_of(*member).has_loops && range.size() <= items + items / 4) &&
           (about.is_fold || launch.about->is_fold ||
            about.specialisation.recipe == launch.about->specialisation.recipe) &&
           (member == &launch || !repeats(*member, launch));
  };
  if (group.members.size() == most_fused_launches || !fits(&launch) ||
      !std::ranges::all_of(group.members, fits) || nodes > most_fused_nodes ||
      words > most_parameter_words || reducers + folds > 1)
    return false;
  const Relation closest = relation(group, launch);
  return closest != Relation::entangled &&
         (closest != Relation::apart || (range.size() < few_items_ && reducers + folds == 0));
}

std::vector<FusionGroup> FusionGrouper::group(std::span<const HeldLaunch> launches) {
  std::vector<FusionGroup> groups;
  for (const HeldLaunch& launch : launches) {
    const auto can_sink = [&](auto group) {
      return std::all_of(group + 1, groups.end(), [&](const FusionGroup& passed) {
        return std::ranges::all_of(passed.members, [&](const HeldLaunch* member) {
          return relation(*group, *member) < Relation::pointwise;
        });
      });
    };
    FusionGroup joined{.range = launch.launch->chunk};
    for (auto group = groups.end();
         group != groups.begin() && groups.end() - group <= most_passed;) {
      if (!may_join(*--group, launch) || !can_sink(group)) continue;
      joined = {std::move(group->members), hull(group->range, joined.range)};
      groups.erase(group);
      break;
    }
    joined.members.push_back(&launch);
    groups.push_back(std::move(joined));
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].members.size() > 1) describe(groups[i], std::span(groups).subspan(i + 1));
  }
  return groups;
}

// Whether the next launch to touch that memory replaces all that `first` has stored there. Whatever
// else read it in between would have kept that launch out of the batch.
bool FusionGrouper::is_overwritten(const Source& first, std::span<const FusionGroup> later) {
  for (const FusionGroup& group : later) {
    for (const HeldLaunch* member : group.members) {
      const auto& views = member->launch->views;
      const auto uses = std::ranges::count(views, first.view().memory, &RawView::memory);
      if (uses == 0) continue;
      const Source next{
          member,
          static_cast<std::size_t>(std::ranges::find(views, first.view().memory, &RawView::memory) -
                                   views.begin())};
      return uses == 1 && is_same_view(first, next) && use_of(next).stores_first &&
             use_of(next).own == use_of(first).own &&
             contains(member->launch->chunk, first.member->launch->chunk);
    }
  }
  return false;
}

void FusionGrouper::describe(FusionGroup& group, std::span<const FusionGroup> later) {
  std::vector<std::vector<Source>> users;  // of each parameter
  double separate = 0;
  for (const HeldLaunch* member : group.members) {
    Fusion::Part& part = group.fusion.parts.emplace_back(
        Fusion::Part{&member->kernel(), {}, member->launch->chunk != group.range});
    for (Source source{member}; source.argument < member->launch->views.size(); ++source.argument) {
      auto same = std::ranges::find_if(
          users, [&](const auto& each) { return is_same_view(each.front(), source); });
      if (same == users.end()) same = users.emplace(same);
      same->push_back(source);
      part.parameters.push_back(static_cast<int>(same - users.begin()));
      separate += (use_of(source).reads ? 1 : 0) + (use_of(source).writes ? 1 : 0);
    }
  }
  double joint = 0;
  for (const std::vector<Source>& all : users) {
    const Source& first = group.sources.emplace_back(all.front());
    const auto is_covered = [&](const Source& user) {
      return contains(first.member->launch->chunk, user.member->launch->chunk);
    };
    // Another view of the same memory would still look there for what this one has stored.
    const auto shares_memory = [&](const auto& other) {
      return &other != &all && other.front().view().memory == first.view().memory;
    };
    if (all.size() > 1 && use_of(first).stores_first && std::ranges::all_of(all, is_covered) &&
        std::ranges::none_of(users, shares_memory) &&
        (is_overwritten(first, later) || is_dropped(first, group))) {
      group.fusion.unstored.push_back(static_cast<int>(group.sources.size()) - 1);
      continue;
    }
    if (!use_of(first).stores_first &&
        std::ranges::any_of(all, [&](const Source& user) { return use_of(user).reads; }))
      ++joint;
    if (std::ranges::any_of(all, [&](const Source& user) { return use_of(user).writes; })) ++joint;
  }
  if (separate > 0) group.traffic = joint / separate;
}

}  // namespace hetra::detail
