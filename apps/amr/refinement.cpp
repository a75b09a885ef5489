#include "refinement.hpp"

#include "patches.hpp"

namespace hetra::amr {

Refinement::Refinement(const Layout& layout, const Site& site,
                       const std::vector<Interpolation>& parts) {
  const Point& ratio = layout.geometry().ratio();
  if (!layout.law().tests_states || parts.empty()) {
    interpolations_ = {parts, ratio};
    return;
  }
  const auto trial = std::make_shared<Trial>(Trial{{}, {site}});
  std::vector<Interpolation> whole;
  std::vector<Interpolation> chosen = parts;
  for (Interpolation& part : chosen) {
    const Cells cells = refined(coarsened(part.fine, ratio), ratio);
    part.trial = Window::dense(trial->batch.padded_cells, cells);
    trial->batch.padded_cells += cells.size();
    trial->patches.push_back({.cells = cells, .padded = part.trial});
    whole.push_back({cells, {part.trial, cells.lo}, part.coarse});
  }
  trial->batch.patches = trial->patches;
  trial->interpolations = {whole, ratio};
  interpolations_ = {chosen, ratio};
  trial_ = trial;
}

void Refinement::run(Sequence& sequence, const Layout& layout, double time, const Field& to,
                     const Field& coarse) const {
  if (!trial_) return interpolations_.run(sequence, to, coarse);
  const Law& law = layout.law();
  Patches::Inside inside{law, layout.geometry(), sequence, time, &trial_->batch};
  inside.has_ghost_cells = false;
  Patches patches(inside);
  const Field fine = patches.field(law.components);
  const Field verdicts = patches.field();
  trial_->interpolations.run(sequence, fine, coarse);
  law.physics->admit(patches, fine, verdicts);
  interpolations_.choose(sequence, to, coarse, fine, verdicts);
}

}  // namespace hetra::amr
