#pragma once

#include <hetra/policy.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "models/family_model.hpp"

namespace hetra::detail {

// What --explain has to say about a family.
struct Account {
  struct Part {
    double launches = 0;
    double share = 0;  // of the latest launch
    std::optional<double> predicted;
    Recent<5> measured;
  };

  std::string name;
  std::string range;                   // empty for a task
  std::map<std::string, int> reasons;  // with how often each was given
  PerDevice<Part> devices;
  bool is_split = false;
  double last_seconds = 0;
  double total_seconds = 0;
};

// The launches of one kernel at about one size, in one run.
struct Family {
  struct Trail {
    Segment segment;        // the device's largest in the launch before; empty if it had none
    int unseen_inputs = 0;  // launches in a row that read a buffer which it had never held
  };

  Family(std::uint64_t number, std::span<const DeviceInfo> devices)
      : id(number), model(devices), trails(devices.size()) {}

  // A kernel that has come this often is likely to go on, unless an earlier run knows better.
  double launches_to_come() const {
    if (launches < stored_launches) return stored_launches - launches;
    return std::max(8.0, 16 * launches);
  }

  const std::uint64_t id;
  FamilyModel model;
  double launches = 0;         // that have ended
  double stored_launches = 0;  // of the last run
  double cost = 0;             // of the launch before, as are the next three
  double items = 0;
  Index length = 0;
  PerDevice<Trail> trails;
  bool is_settled = false;  // as the latest Split said
  double seconds = 0;       // that the launch before took
  int repeats = 0;          // launches in a row with the same trails
  Account account;
};

}  // namespace hetra::detail
