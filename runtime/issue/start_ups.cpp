#include "issue/start_ups.hpp"

#include <algorithm>
#include <cmath>

#include "models/identity.hpp"

namespace hetra::detail {

// Some variants always keep the host busy, since they wait for the device or enqueue thousands of
// kernels. What sets a start-up apart is that its time on the host does not come again.
StartUps::Found StartUps::examine(DeviceId device, int queue, const Workload& workload,
                                  const Program* program, double cost, const Outcome& outcome) {
  const int size_class = std::ilogb(std::max(cost, 1.0)) / 3;
  const Kind kind =
      program != nullptr
          ? Kind{device, 0, program, 0, 0}
          : Kind{device, queue, nullptr,
                 std::hash<std::string_view>{}(kernel_name(workload.submission())), size_class};
  const auto [entry, is_first] = host_times_.try_emplace(kind, 0);

  constexpr double plain_enqueue_seconds = 100e-6;
  if (outcome.in_variant > std::max(plain_enqueue_seconds, (outcome.end - outcome.start) / 10)) {
    const std::uint64_t own = std::uint64_t{1} << std::ilogb(outcome.in_variant * 1e6);
    const bool has_come_before = (entry->second & (own / 2 | own | own * 2)) != 0;
    entry->second |= own;
    if (!has_come_before) return Found::in_computing;
  }
  return is_first ? Found::in_overhead : Found::none;
}

}  // namespace hetra::detail
