// Predicts how long a loop takes under one cut, by playing its steps on a clock for each device.
// It counts what a forecast for one launch cannot see: halos, reductions, and what the host reads
// and writes in between.
#pragma once

#include <unordered_map>

#include "loops/cut.hpp"
#include "loops/halo_margins.hpp"
#include "models/link_model.hpp"

namespace hetra::detail {

struct LoopDevice {
  const DeviceInfo* info = nullptr;
  const LinkModel* link = nullptr;   // null for the CPU
  double overhead = 0;               // seconds for a chunk that finds the device idle
  double seconds_for_each_byte = 0;  // for kernels that it has not run; 0 if it has run none
};

struct LoopMachine {
  // Of computing alone.
  double seconds(const LoopStep& step, const DevicePart& part) const;
  // The part of the major launches' time, under that cut.
  double left_by_fusing(const Cut& cut) const;

  PerDevice<LoopDevice> devices;
  DeviceId cpu{};
  DeviceSet proven;          // those that have been part of a cut
  double fused_traffic = 1;  // the part of the major launches' time that fusing should leave
  std::function<Powers()> latest_powers = [] { return Powers{}; };
  Powers powers;  // at the last review
};

class Timeline {
 public:
  struct Played {
    std::vector<DevicePart> parts;
    Index overlap = 0;
    double computing = 0;  // seconds of the slowest part, without the overlap
  };

  // The machine outlives it.
  Timeline(const LoopMachine& machine, Cut cut);

  Played play(const LoopStep& step);
  double seconds() const;
  double seconds_exchanging() const { return exchanging_; }
  const Cut& cut() const { return cut_; }

 private:
  enum class Spread : std::uint8_t { nowhere, in_bands, everywhere };
  // A buffer that no step has used yet is taken to be in place.
  struct Holding {
    void move_to(bool host, Spread devices) { *this = {host, devices, most_bytes}; }

    bool on_host = true;
    Spread on_devices = Spread::everywhere;
    double most_bytes = 0;  // that a step has touched of it
    double wrapped_bytes = 0;
    double uploading = 0;  // seconds that the launch which wrote it spent on its inputs
  };

  void bring_to_host(const Holding& holding, double bytes);
  void hand_back();
  void use_on_host(const LoopStep& step);
  void use_on_devices(const LoopStep& step);
  void gather_and_scatter(const LoopStep& step, DeviceId device);
  double crossing(double bytes, int copies = 1, bool is_divided = false) const;
  double combining(const LoopStep& step) const;
  bool has_two_way_links() const;
  void wait_for_all(double seconds);

  const LoopMachine& machine_;
  Cut cut_;
  DeviceSet accelerators_;  // of the cut
  PerDevice<double> clocks_;
  double planning_ = 0;  // the host's clock
  double exchanging_ = 0;
  HaloMargins margins_;
  std::unordered_map<std::uint64_t, Holding> holdings_;
};

}  // namespace hetra::detail
