#pragma once

#include <map>
#include <string>
#include <vector>

#include "reach.hpp"

namespace hetra::amr {

// Cells of a patch of any size. `lo` counts from its first cell and `hi` from its end, so the
// patch's own cells are all zeros.
struct Margins {
  bool holds(const Margins& other) const;

  std::array<int, 3> lo{};
  std::array<int, 3> hi{};
};

// Follows the stencils of one call of the physics, and refuses those whose results would depend on
// what was in memory before. It lets pass what cannot reach a result,
// since a region is the same along all axes, and so often has cells that nothing needs.
class DataFlow {
 public:
  explicit DataFlow(int dimensions) : dimensions_(dimensions) {}

  // The library has written all of its components there.
  void give(const Field& field, Region region);
  void add(const detail::StencilCall& call, Region region, std::span<const Touch> touches);
  // The library will read that. Returns whether it has been written.
  bool need(const Field& field, int component, const Margins& cells);
  // After all that. Throws UsageError if what is needed is made from cells that nothing wrote.
  void check() const;

 private:
  using Key = std::pair<int, int>;  // a field's number, and a component
  using Cover = std::map<Key, Margins>;

  struct Use {
    Key key;
    Touch touch;
    std::optional<Margins> written;  // before the stencil
  };
  struct Step {
    std::string name;
    Margins region;
    std::vector<Use> reads;
    std::vector<Use> writes;
  };

  Margins margins_of(Region region) const;
  Margins reached(Margins cells, const Touch& touch) const;
  // Refuses the step, or replaces what it writes in `needed` by what it reads.
  void trace_back(const Step& step, Cover& needed) const;

  int dimensions_;
  std::vector<Step> steps_;
  Cover written_;
  Cover needed_;
};

}  // namespace hetra::amr
