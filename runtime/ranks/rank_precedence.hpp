// Which access of a task or a launch decides the rank that it runs on.
#pragma once

#include <algorithm>
#include <span>

#include "ranks/directory.hpp"

namespace hetra::detail {

// The buffer has a directory.
inline const Owners& owners_of(const AccessRecord& access) {
  return state_of(access).find<Directory>()->owners();
}

inline RankId owner_of(const AccessRecord& access) {
  return state_of(access).find<Directory>() ? owners_of(access).of(access.box) : no_rank;
}

// Outputs decide first, then inputs, and then what is only reduced into.
inline int precedence(const AccessRecord& access) {
  if (owner_of(access) == no_rank) return 3;
  return access.mode == Mode::reduce ? 2 : access.mode == Mode::in ? 1 : 0;
}

inline RankId rank_for(std::span<const AccessRecord> accesses) {
  const AccessRecord* leader = nullptr;
  int best = 3;
  for (auto access = accesses.begin(); access != accesses.end() && best > 0; ++access) {
    const int own = precedence(*access);
    if (own < best) leader = &*access;
    best = std::min(best, own);
  }
  return leader == nullptr ? every_rank : owner_of(*leader);
}

// A rank's memory holds its part of a reduction, so it cannot also hold the value.
inline bool is_entangled(const AccessRecord& access, std::span<const AccessRecord> all) {
  return std::ranges::any_of(all, [&](const AccessRecord& other) {
    return &other != &access && other.buffer == access.buffer && overlap(other.box, access.box);
  });
}

// Updates that all ranks make have to come in the same order on all.
inline void keep_one_order(std::span<AccessRecord> accesses, RankId runs_on) {
  for (AccessRecord& access : accesses) {
    if (access.mode == Mode::commute && runs_on == every_rank && state_of(access).find<Directory>())
      access.mode = Mode::inout;
  }
}

}  // namespace hetra::detail
