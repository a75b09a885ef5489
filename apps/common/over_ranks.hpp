#pragma once

#include <hetra/runtime.hpp>

#include <algorithm>
#include <map>
#include <span>

#include "untouched_array.hpp"

namespace hetra::apps {

// Runs `work` in a task if there are other ranks, so that its buffers and tasks are this rank's
// own.
inline void privately(Runtime& runtime, const char* name, const std::function<void()>& work) {
  if (runtime.ranks() == 1) return work();
  runtime.submit(name, work).get();
}

template <class T>
T sum_over_ranks(Runtime& runtime, T own) {
  return runtime.all_reduce(own, std::plus());
}

template <class T>
T on_first_rank(Runtime& runtime, const T& own) {
  return runtime.all_reduce(own, [](const T& first, const T& /*later*/) { return first; });
}

// The first rank's that is not empty, so that all can fail alike.
template <class Complaint>
Complaint first_complaint(Runtime& runtime, const Complaint& own) {
  return runtime.all_reduce(
      own, [](const Complaint& a, const Complaint& b) { return a.empty() ? b : a; });
}

// The text, if all ranks give the same, and else an empty one.
inline std::string if_all_agree(Runtime& runtime, const std::string& own) {
  return runtime.all_reduce(
      own, [](const std::string& a, const std::string& b) { return a == b ? a : ""; });
}

// `portions` are in order.
inline int owner_of(const Ownership<1>& portions, Index index) {
  const auto end = [](const Portion<1>& portion) { return portion.box.hi[0]; };
  return std::ranges::upper_bound(portions, index, {}, end)->rank;
}

// Those of `indices` that other ranks own, each once, by their owners. `portions` are in order.
inline std::map<int, std::vector<std::int32_t>> by_other_owners(
    const Ownership<1>& portions, int rank, std::span<const std::int32_t> indices) {
  const Box<1> own = portions[static_cast<std::size_t>(rank)].box;
  std::vector<std::int32_t> foreign;
  std::ranges::copy_if(indices, std::back_inserter(foreign),
                       [&](Index i) { return i < own.lo[0] || i >= own.hi[0]; });
  std::ranges::sort(foreign);
  foreign.erase(std::ranges::unique(foreign).begin(), foreign.end());
  std::map<int, std::vector<std::int32_t>> requests;
  for (const std::int32_t i : foreign) requests[owner_of(portions, i)].push_back(i);
  return requests;
}

// A vector of which this rank has the elements `own`, and gets those at `needed` from their owners.
// The rest are 0. All ranks call it. With one rank, `portions` may be empty.
template <class T>
UntouchedArray<T> with_halo(Runtime& runtime, const Ownership<1>& portions, std::span<const T> own,
                            std::span<const std::int32_t> needed) {
  const bool is_alone = runtime.ranks() == 1;
  UntouchedArray<T> all(is_alone ? std::ssize(own) : portions.back().box.hi[0]);
  const Index first = is_alone ? 0 : portions[static_cast<std::size_t>(runtime.rank())].box.lo[0];
  std::ranges::copy(own, all.data() + first);
  if (is_alone) return all;
  const auto requests = by_other_owners(portions, runtime.rank(), needed);
  std::map<int, std::vector<T>> answers;
  for (const auto& [rank, asked] : runtime.all_to_all(requests)) {
    for (const std::int32_t i : asked) answers[rank].push_back(all[i]);
  }
  for (const auto& [rank, values] : runtime.all_to_all(answers)) {
    for (std::size_t next = 0; const std::int32_t i : requests.at(rank)) all[i] = values[next++];
  }
  return all;
}

}  // namespace hetra::apps
