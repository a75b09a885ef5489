#pragma once

#include <hetra/config.hpp>

#include <list>
#include <map>
#include <set>

#include "coordinator/chunk_run.hpp"
#include "coordinator/placer.hpp"
#include "launch/stopwatch.hpp"
#include "models/families.hpp"

namespace hetra::detail {

// Gives the pieces of a Placement to devices, and learns how fast each device is at them. To the
// policies and the models, one round of sequences over all the pieces is one launch. It lives in
// the strand.
class PiecePlacer {
 public:
  PiecePlacer(const Engine& engine, Families& families, Splitter& splitter,
              SchedulerFactory make_scheduler, const Config& config);

  // Pieces that already have devices keep them, unless moving
  // promises a gain. Throws UsageError for a policy that is wrong.
  void place(const std::shared_ptr<PieceSet>& pieces);
  // Takes the sequences that have ended into the models.
  void learn();

 private:
  void learn_from(PieceSet& pieces);
  DeviceSet eligible_devices(const PieceSet& pieces);
  std::vector<DeviceId> ask_policy(PieceSet& pieces, DeviceSet eligible);
  PerDevice<double> items_on(const PieceSet& pieces, std::span<const DeviceId> devices) const;

  const Engine& engine_;
  Families& families_;
  Splitter& splitter_;
  const SchedulerFactory make_scheduler_;
  const bool asks_scheduler_;
  const bool is_checking_;
  std::list<std::shared_ptr<PieceSet>> in_use_;
  std::map<const Family*, double> items_of_tasks_;  // as in PieceSet
  DeviceSet compiled_;             // those that have run sequences, in this run or an earlier one
  double cpu_seconds_ = 0;         // of all rounds so far
  double stored_cpu_seconds_ = 0;  // of the last run, in the families of `counted_`
  std::set<const Family*> counted_;
};

}  // namespace hetra::detail
