#pragma once

#include <hetra/config.hpp>

#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/winners.hpp"
#include "coordinator/scratch_bench.hpp"
#include "issue/programs.hpp"
#include "launch/device_table.hpp"

namespace hetra::detail {

// Knows the passes for each generated kernel on each device, and when to look for better ones.
// It is used in `strand`, except where noted.
class Tuner {
 public:
  struct Choice {
    enum class Search : std::uint8_t { none, nested_forms, all_passes };

    Specialisation specialisation;
    Search search = Search::none;
    double due_seconds = 0;  // that the kernel still has to run before the search pays
    std::string key;
  };

  Tuner(const Config& config, Winners winners, const DeviceTable& devices, Strand& strand,
        Programs& programs);

  // Null where the device runs no generated code for it.
  Choice* choice_for(DeviceId device, const Workload& workload);
  static bool is_due(const Choice& choice, const Workload& workload, const Box3& chunk);
  // Launches that start after `then` use the winner.
  void tune(Choice& choice, StagedChunk chunk, Strand::Function then);

  // These two from any thread.
  std::vector<Tuning> reports() const;
  void list(const Workload& workload);
  // The source of the listed kernels for --emit, once the strand has stopped.
  std::string listing() const;

 private:
  // The best passes depend on how many iterations and bytes there are, to a factor of four.
  using Case = std::tuple<const ir::Kernel*, Specialisation, int, int>;

  static Case case_of(const Workload& workload);
  Choice first_choice(const Device& device, const Workload& workload, const Case& kind) const;

  const Config& config_;
  Winners winners_;
  const DeviceTable& devices_;
  Strand& strand_;
  Programs& programs_;
  std::map<std::pair<DeviceId, Case>, Choice> choices_;
  mutable std::mutex mutex_;  // for the rest
  std::vector<Tuning> reports_;
  std::vector<Case> listed_;
};

}  // namespace hetra::detail
