#include "splitting/contested_split.hpp"

#include <algorithm>
#include <utility>

namespace hetra::policies {
namespace {

// Of each neighbour's segment.
constexpr double margin_part = 0.25;
constexpr double usual_pieces = 3;

// Empty if that device would lose more than it gains.
std::optional<Margin::Side> side_of(const ReadyWork& work, int device, Segment own,
                                    Segment margin) {
  const auto seconds = [&](Segment segment) {
    return work.forecast(device, segment).value_or(Forecast{}).seconds;
  };
  const Forecast all = work.forecast(device, own).value_or(Forecast{});
  const Index cut = own.begin + std::max<Index>(1, own.size() / 256);
  const double price =
      std::max(0.0, seconds({own.begin, cut}) + seconds({cut, own.end}) - all.seconds);
  const double computing = std::max(seconds(margin) - price, price);
  const double noise = std::max(all.spread, 0.01) * all.seconds;
  const bool pays = usual_pieces * price < 1.5 * noise && computing > 0 &&
                    work.seconds_to_send(device, margin) < computing / 4 &&
                    work.seconds_to_stage(device, margin) < noise * work.launches_to_come() * 4;
  if (!pays) return std::nullopt;
  return Margin::Side{device, computing / static_cast<double>(margin.size()), price};
}

}  // namespace

std::vector<Margin> margins_for(const ReadyWork& work, const Partition& partition) {
  const auto part_of = [](const Segment& segment) {
    return static_cast<Index>(margin_part * static_cast<double>(segment.size()));
  };
  std::vector<Margin> margins;
  const Lineup lineup = lineup_of(partition);
  for (std::size_t place = 1; place < lineup.size(); ++place) {
    const int previous = lineup[place - 1];
    const int after = lineup[place];
    const Segment& first = partition[static_cast<std::size_t>(previous)];
    const Segment& second = partition[static_cast<std::size_t>(after)];
    // The faster one need not offer more than the slower could ever take over.
    const Index most = 4 * std::min(part_of(first), part_of(second));
    const Segment margin{first.end - std::min(most, part_of(first)),
                         second.begin + std::min(most, part_of(second))};
    if (most < 8) continue;
    const auto one = side_of(work, previous, first, margin);
    const auto other = side_of(work, after, second, margin);
    if (one && other) margins.push_back({margin, *one, *other});
  }
  return margins;
}

ContestedSplit::ContestedSplit(const ReadyWork& work, Partition partition,
                               std::vector<Margin> margins, double seconds, bool is_settled)
    : work_(work),
      cores_(partition),
      reaches_(std::move(partition)),
      margins_(std::move(margins)),
      seconds_(seconds),
      is_settled_(is_settled) {
  for (Segment& reach : reaches_) {
    const Index slack = reach.size() / 4;  // so that a small move needs no new allocation
    reach = {reach.begin - slack, reach.end + slack};
  }
  for (const Margin& margin : margins_) {
    const auto before = static_cast<std::size_t>(margin.before.device);
    const auto after = static_cast<std::size_t>(margin.after.device);
    cores_[before].end = margin.segment.begin;
    cores_[after].begin = margin.segment.end;
    reaches_[before].end = std::max(reaches_[before].end, margin.segment.end);
    reaches_[after].begin = std::min(reaches_[after].begin, margin.segment.begin);
  }
}

Segment ContestedSplit::reach(int device, Segment /*chunk*/) const {
  return reaches_[static_cast<std::size_t>(device)];
}

std::optional<Segment> ContestedSplit::next(int device, int in_flight) {
  if (in_flight > 0) return std::nullopt;
  if (Segment& core = cores_[static_cast<std::size_t>(device)]; !core.empty()) {
    return std::exchange(core, {});
  }
  // How long the two would need for what is left, if they shared it perfectly.
  const auto seconds_left = [&](const Margin& margin) {
    if (margin.before.device != device && margin.after.device != device) return 0.0;
    return static_cast<double>(margin.segment.size()) /
           (1 / margin.before.seconds_for_each + 1 / margin.after.seconds_for_each);
  };
  const auto margin = std::ranges::max_element(margins_, {}, seconds_left);
  if (margin == margins_.end() || seconds_left(*margin) == 0) return std::nullopt;

  const bool is_before = margin->before.device == device;
  const Margin::Side& own = is_before ? margin->before : margin->after;
  const double shortest = std::max(4 * own.price, seconds_ / 200);
  const double seconds = std::max(0.6 * seconds_left(*margin), shortest);
  Segment& left = margin->segment;
  const auto piece_of = [&](double positions) {
    const auto size =
        static_cast<Index>(std::clamp(positions, 1.0, static_cast<double>(left.size())));
    return is_before ? Segment{left.begin, left.begin + size} : Segment{left.end - size, left.end};
  };
  Segment piece = piece_of(seconds / own.seconds_for_each);
  // Where it has not been before, it has to fetch the inputs in that time too.
  const double computing = static_cast<double>(piece.size()) * own.seconds_for_each;
  const double total = computing + work_.seconds_to_stage(device, piece);
  if (total > 1.1 * seconds) piece = piece_of(static_cast<double>(piece.size()) * seconds / total);
  left = is_before ? Segment{piece.end, left.end} : Segment{left.begin, piece.begin};
  return piece;
}

}  // namespace hetra::policies
