#include "amr/problems/accuracy.hpp"

#include <algorithm>
#include <cmath>

#include "amr/problems/vortex.hpp"
#include "over_ranks.hpp"

namespace hetra::amr {

Accuracy::Accuracy(const Snapshot& snapshot, Runtime* runtime) {
  const bool is_unwound = std::fmod(snapshot.progress.time, 2) == 0;
  double volume = 0;
  double excess = 0;
  double errors = 0;
  double worst = 0;
  snapshot.for_each_cell([&](const Snapshot::Sample& cell) {
    const double above = (cell.values[0] - 1) * cell.volume;
    volume += cell.volume;
    excess += above;
    for (std::size_t d = 0; d < 2; ++d) centroid[d] += above * cell.centre[d];
    const double error = is_unwound ? std::abs(cell.values[0] - initial_phi(cell.centre)) : 0;
    errors += error * cell.volume;
    worst = std::max(worst, error);
  });
  mass = snapshot.total(0);
  if (runtime != nullptr) {
    for (double* sum : {&mass, &volume, &excess, &errors, &centroid.front(), &centroid.back()}) {
      *sum = apps::sum_over_ranks(*runtime, *sum);
    }
    worst = std::ranges::max(runtime->all_gather(worst));
  }
  mass_drift = std::abs(mass / snapshot.initial_totals[0] - 1);
  for (double& coordinate : centroid) coordinate /= excess;
  if (!is_unwound) return;
  l1_error = errors / volume;
  max_error = worst;
}

}  // namespace hetra::amr
