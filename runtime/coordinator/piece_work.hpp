// What policies see of the pieces of a Placement: a launch with a position for each piece, or a
// task for each.
#pragma once

#include <hetra/policy.hpp>

#include "coordinator/chunk_run.hpp"
#include "launch/stopwatch.hpp"
#include "models/family.hpp"

namespace hetra::detail {

// That of one round of all the pieces.
double cost_of(const PieceSet& pieces);
// The models get a device's time as if it had had all of the pieces, and been kept full by them.
// Its share changes too seldom to tell a part that is dearer from a device that has become slower.
inline constexpr Stretch all_pieces{0, 1, 1e9};

class PiecesAsLaunch final : public ReadyWork {
 public:
  PiecesAsLaunch(const Engine& engine, PieceSet& pieces, DeviceSet eligible);

  std::uint64_t family() const override { return family_.id; }
  double launches_to_come() const override { return family_.launches_to_come(); }
  int priority() const override { return 0; }
  bool can_run_on(int device) const override {
    return device >= 0 && device < std::ssize(engine_.devices) &&
           eligible_.contains(DeviceId{device});
  }
  Index length() const override { return static_cast<Index>(pieces_.count()); }
  Index items(Segment segment) const override { return static_cast<Index>(items_in(segment)); }
  double cost(Segment segment) const override {
    return cost_of(pieces_) * items_in(segment) / pieces_.items();
  }
  double declared_flops() const override { return pieces_.for_each_item.flops * pieces_.items(); }
  // A device that has never run them gets a guess, since pieces cannot be handed out bit by bit
  // while they are measured.
  std::optional<Forecast> forecast(int number, Segment segment) const override;
  double seconds_to_stage(int number, Segment segment) const override;
  double seconds_to_send(int number, Segment segment) const override {
    return seconds_to_cross(DeviceId{number}, items_in(segment));
  }
  void prefetch(int /*device*/) override {}
  void explain(std::string_view reason) const override { pieces_.reason = reason; }

  // Of one round, without waiting for other devices.
  double seconds_for(DeviceId device, double items) const;

 private:
  double items_in(Segment segment) const {
    return pieces_.items_before[static_cast<std::size_t>(segment.end)] -
           pieces_.items_before[static_cast<std::size_t>(segment.begin)];
  }
  DeviceId measured_like(DeviceId device) const;
  double seconds_to_cross(DeviceId device, double items) const;

  const Engine& engine_;
  PieceSet& pieces_;
  const Family& family_;
  DeviceSet eligible_;
  PerDevice<std::vector<double>> held_before_;  // the items that lie there now, before each piece
};

class PieceAsTask final : public ReadyWork {
 public:
  PieceAsTask(const PiecesAsLaunch& all, Index piece, const DeviceTable& devices)
      : all_(all), own_{piece, piece + 1}, devices_(devices) {}

  std::uint64_t family() const override { return all_.family(); }
  double launches_to_come() const override { return all_.launches_to_come(); }
  int priority() const override { return 0; }
  bool can_run_on(int device) const override { return all_.can_run_on(device); }
  Index length() const override { return 1; }
  Index items(Segment segment) const override { return segment.size() * all_.items(own_); }
  double cost(Segment segment) const override { return segment.empty() ? 0 : all_.cost(own_); }
  double declared_flops() const override { return all_.declared_flops() * share(); }
  std::optional<Forecast> forecast(int number, Segment segment) const override;
  // Moving a piece is paid once, for many rounds.
  double seconds_to_stage(int device, Segment /*segment*/) const override {
    return all_.seconds_to_stage(device, own_) / launches_to_come();
  }
  double seconds_to_send(int device, Segment /*segment*/) const override {
    return all_.seconds_to_send(device, own_);
  }
  void prefetch(int /*device*/) override {}
  void explain(std::string_view reason) const override { all_.explain(reason); }

 private:
  double share() const { return all_.cost(own_) / all_.cost({0, all_.length()}); }

  const PiecesAsLaunch& all_;
  Segment own_;
  const DeviceTable& devices_;
};

}  // namespace hetra::detail
