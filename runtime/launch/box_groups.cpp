#include "launch/box_groups.hpp"

#include <hetra/per_box.hpp>

#include <algorithm>
#include <ranges>

#include "box_list.hpp"
#include "launch/touches.hpp"

namespace hetra::detail {
namespace {

// Some of what a launch costs grows with the square of its arguments.
constexpr std::size_t most_in_group = 64;
// A larger box fills a device by itself.
constexpr Index most_items_in_box = Index{1} << 17;

bool can_be_grouped(const Submission& box) {
  const Call& call = box.call;
  return is_portable_everywhere(box) && !box.portions && call.range.size() <= most_items_in_box &&
         !box.cost && !box.simulated_cost &&
         std::ranges::count(box.accesses, Mode::commute, &AccessRecord::mode) == 0 &&
         std::ranges::none_of(box.operands,
                              [](const Operand& operand) { return bool{operand.footprint}; });
}

// A group is cut only between its boxes, so each has to fit a device, beside the chunks in flight.
bool fits_uncut(const Submission& box, std::size_t device_memory) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < box.operands.size(); ++i) {
    if (box.operands[i].access < 0) continue;
    const AccessRecord& access = box.accesses[static_cast<std::size_t>(box.operands[i].access)];
    bytes += static_cast<std::size_t>(access.box.size()) * box.call.arguments[i].size;
  }
  return bytes <= device_memory / 4;
}

class Group {
 public:
  bool empty() const { return boxes_.empty(); }

  // False if it has to start a new group.
  bool add(Submission& box, const Touches& touches) {
    if (boxes_.size() == most_in_group ||
        (!empty() && box.call.portable != boxes_.front().call.portable))
      return false;
    std::vector<Touch> own(box.operands.size());
    const auto earlier = static_cast<std::ptrdiff_t>(touched_.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      const AccessRecord* access = touches.access_of(i);
      if (access == nullptr || touches.is_reduced(i)) continue;
      own[i] = touches.touch(i, box.call.range);
      for (const Box3& part : own[i].reads)
        touched_.push_back({access->buffer, shifted(part, access->box.lo), false});
      for (const Box3& part : own[i].writes)
        touched_.push_back({access->buffer, shifted(part, access->box.lo), true});
    }
    const auto conflict = [](const Touched& a, const Touched& b) {
      return a.buffer == b.buffer && (a.writes || b.writes) && overlap(a.box, b.box);
    };
    if (std::ranges::find_first_of(touched_ | std::views::take(earlier),
                                   touched_ | std::views::drop(earlier),
                                   conflict) != touched_.begin() + earlier)
      return false;
    is_aliased_ = is_aliased_ || touches.aliased();
    touches_.push_back(std::move(own));
    boxes_.push_back(std::move(box));
    return true;
  }

  Submission joined() && {
    if (boxes_.size() == 1) return std::move(boxes_.front());
    Submission whole = boxes_.front();
    auto list = std::make_shared<BoxList>(BoxList{.is_aliased = is_aliased_});
    list->members.reserve(boxes_.size());
    for (std::size_t box = 0; box < boxes_.size(); ++box) add_member(whole, *list, box);
    whole.call.rank = 1;
    whole.call.range = {{0, 0, 0}, {1, 1, std::ssize(boxes_)}};
    whole.call.boxes = list;
    whole.call.cpu = [&list = *list](const Box3& chunk, std::span<const RawView> views) {
      for (const BoxList::Member& member : list.members_in(chunk))
        member.call.cpu(member.call.range, member.views_among(views));
    };
    whole.cpu_is_portable = whole.has_even_cost = false;
    return whole;
  }

 private:
  struct Touched {
    const BufferHeader* buffer = nullptr;
    Box3 box;
    bool writes = false;
  };

  void add_member(Submission& whole, BoxList& list, std::size_t number) {
    Submission& box = boxes_[number];
    std::vector<std::size_t> places(box.operands.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      places[i] = i;
      if (box.operands[i].access < 0) continue;
      const auto at = static_cast<std::size_t>(box.operands[i].access);
      const AccessRecord& access = box.accesses[at];
      // What all the boxes share stays one argument, and so a reduction is combined once.
      if (access.buffer != whole.accesses[at].buffer || access.box != whole.accesses[at].box ||
          access.mode != whole.accesses[at].mode) {
        places[i] = whole.operands.size();
        whole.call.arguments.push_back(box.call.arguments[i]);
        whole.operands.push_back({.access = static_cast<int>(whole.accesses.size())});
        whole.accesses.push_back(access);
      }
      list.uses.resize(whole.operands.size());
      Touch& touch = touches_[number][i];
      list.uses[places[i]].push_back({static_cast<Index>(number), std::move(touch.reads),
                                      std::move(touch.writes), touch.overwrites});
    }
    list.items_before.push_back(list.items_before.back() + box.call.range.size());
    list.members.push_back({std::move(box.call), std::move(places)});
  }

  std::vector<Submission> boxes_;
  std::vector<std::vector<Touch>> touches_;  // for each of their arguments
  std::vector<Touched> touched_;
  bool is_aliased_ = false;
};

}  // namespace

std::vector<Submission> grouped(std::vector<Submission> boxes, const Label& label,
                                Analyses& analyses, std::size_t device_memory) {
  std::vector<Submission> launches;
  Group group;
  const auto close_group = [&] {
    if (!group.empty()) launches.push_back(std::exchange(group, {}).joined());
  };
  for (std::size_t number = 0; Submission & box : boxes) {
    const Touches touches = for_box(number++, [&] { return Touches(box, label, analyses); });
    if (box.call.range.empty()) continue;
    if (!can_be_grouped(box) || !fits_uncut(box, device_memory)) {
      close_group();
      launches.push_back(std::move(box));
    } else if (!group.add(box, touches)) {
      close_group();
      group.add(box, touches);
    }
  }
  close_group();
  return launches;
}

}  // namespace hetra::detail
