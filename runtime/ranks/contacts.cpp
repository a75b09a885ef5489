#include "ranks/contacts.hpp"

#include <algorithm>

#include "memory/modes.hpp"

namespace hetra::detail {
namespace {

using Kind = Contact::Kind;

class ContactSearch {
 public:
  ContactSearch(const Touches& touches, std::size_t argument)
      : touches_(touches), argument_(argument), view_(touches.access_of(argument)->box) {}

  Contacts of_whole(const Box3& range, RankId rank) && {
    const Touch touch = touches_.touch(argument_, range);
    add_reads(touch, view_, rank);
    add(touch.writes, view_, rank, Kind::write);
    return std::move(found_);
  }

  Contacts of_portions(const Division& division, Index overlap, int rank) && {
    const AccessRecord& access = *touches_.access_of(argument_);
    const Directory& directory = *state_of(access).find<Directory>();
    division_ = &division;
    overlap_ = overlap;
    lists_all_ = writes(access.mode) && !directory.owners().cover(view_);
    if (writes(access.mode) && !lists_all_) {
      add(touches_.touch(argument_, division.range()).writes, view_, several_ranks,
          Kind::write_in_portions);
    }
    std::vector<Box3> at_home = lists_all_ ? std::vector{view_} : directory.at_home(view_);
    const Partition& partition = division.partition();
    search(partition.root(), view_, partition.positions_of(rank), at_home);
    return std::move(found_);
  }

 private:
  // A portion's footprint is cut to those of the subtrees above it, which lose nothing that it
  // really touches. So a rank that skips a subtree agrees with the ranks in it, even if the
  // footprints of larger chunks are the tighter ones.
  void search(Partition::Node node, Box3 limit, std::span<const std::size_t> own,
              std::span<Box3> at_home) {
    if (own.empty() && at_home.empty()) return;
    const Box3 exact = division_->iterations_in(division_->partition().hull_of(node));
    if (exact.empty()) return;
    const Box3 grown = grown_within(division_->range(), exact, overlap_);
    const Touch touch = touches_.touch(argument_, grown);
    limit = intersection(limit, shifted(hull(touch.read(), touch.written()), view_.lo));
    if (limit.empty()) return;
    const auto missed =
        std::ranges::partition(at_home, [&](const Box3& box) { return overlap(box, limit); });
    at_home = {at_home.begin(), missed.begin()};
    if (!node.is_leaf()) {
      for (const Partition::Node half : {node.first_half(), node.second_half()})
        search(half, limit, half.among(own), at_home);
      return;
    }
    if (own.empty() && at_home.empty()) return;
    const int rank = division_->partition().portions()[node.begin].rank;
    const Kind write = lists_all_ ? Kind::write : Kind::send_home;
    add_reads(touch, limit, rank);
    add(touch.writes, limit, rank, grown == exact ? write : Kind::repeat);
    if (grown != exact && !touch.writes.empty())
      add(touches_.touch(argument_, exact).writes, limit, rank, write);
  }

  void add_reads(const Touch& touch, const Box3& limit, RankId rank) {
    const Kind kind = rank.is_one() ? Kind::read_in_portion : Kind::read;
    add(touch.reads, limit, rank, kind);
    if (!touch.overwrites) add(touch.writes, limit, rank, kind);
  }

  void add(const std::vector<Box3>& boxes, const Box3& limit, RankId rank, Kind kind) {
    for (const Box3& box : boxes) {
      const Box3 part = intersection(shifted(box, view_.lo), limit);
      if (!part.empty()) found_.push_back({part, rank, kind});
    }
  }

  const Touches& touches_;
  std::size_t argument_;
  Box3 view_;
  const Division* division_ = nullptr;
  Index overlap_ = 0;
  bool lists_all_ = false;
  Contacts found_;
};

}  // namespace

Contacts contacts_of_whole(const Touches& touches, std::size_t argument, const Box3& range,
                           RankId rank) {
  return ContactSearch(touches, argument).of_whole(range, rank);
}

Contacts contacts_of_portions(const Touches& touches, std::size_t argument,
                              const Division& division, Index overlap, int rank) {
  return ContactSearch(touches, argument).of_portions(division, overlap, rank);
}

}  // namespace hetra::detail
