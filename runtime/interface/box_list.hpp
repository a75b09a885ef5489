// The launches of one portable kernel over several small boxes, as one launch. None of them touches
// what another writes. The whole has the arguments of the first, and then those views that the
// others add.
#pragma once

#include <hetra/detail/call.hpp>

#include <span>
#include <vector>

namespace hetra::detail {

struct BoxList {
  struct Member {
    // Its own, from those of the whole.
    std::vector<RawView> views_among(std::span<const RawView> all) const {
      std::vector<RawView> own;
      own.reserve(places.size());
      for (const std::size_t place : places) own.push_back(all[place]);
      return own;
    }

    Call call;
    std::vector<std::size_t> places;  // of its views among the arguments of the whole
  };

  // What one member does to an argument of the whole, in the coordinates of that view.
  struct Use {
    Index member = 0;
    std::vector<Box3> reads;
    std::vector<Box3> writes;
    bool overwrites = false;
  };

  std::span<const Member> members_in(const Box3& chunk) const {
    return std::span(members).subspan(static_cast<std::size_t>(chunk.lo[2]),
                                      static_cast<std::size_t>(chunk.size()));
  }
  Index items_in(const Box3& chunk) const {
    if (chunk.empty()) return 0;
    return items_before[static_cast<std::size_t>(chunk.hi[2])] -
           items_before[static_cast<std::size_t>(chunk.lo[2])];
  }

  std::vector<Member> members;
  std::vector<Index> items_before{0};  // each member, and the end
  std::vector<std::vector<Use>> uses;  // for each argument of the whole
  bool is_aliased = false;             // in any member
};

}  // namespace hetra::detail
