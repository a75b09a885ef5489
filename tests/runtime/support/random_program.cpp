#include "runtime/support/random_program.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

namespace hetra::test {
namespace {

// What a family of tasks may touch.
struct Territory {
  std::vector<Region> writable;
  std::vector<Region> readable;
  int depth = 0;
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  std::vector<Step> steps(const Territory& territory, Index count) {
    std::vector<Step> made;
    while (std::ssize(made) < count) {
      Step step{
          .kind = kind(territory), .id = ++last_id_, .output = part_of(any(territory.writable))};
      step.priority = below(4) == 0 ? static_cast<int>(below(5)) - 2 : 0;
      if (complete(step, territory)) made.push_back(std::move(step));
    }
    return made;
  }

 private:
  Index below(Index limit) { return static_cast<Index>(random_() % static_cast<unsigned>(limit)); }

  template <class T>
  T any(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  StepKind kind(const Territory& territory) {
    using enum StepKind;
    const StepKind chosen =
        any<StepKind>({task, task, task, task, variants, variants, map, map, stencil, masked,
                       gather, histogram, parent, parent, host_view, wait});
    // Too many waits would leave no tasks to run side by side.
    if ((chosen == wait || chosen == host_view) && below(3) > 0) return task;
    return chosen == parent && territory.depth == 2 ? map : chosen;
  }

  Region part_of(Region region) {
    if (below(5) == 0) return region;
    for (int d = 0; d < 3; ++d) {
      if (below(3) == 0) continue;
      region.box.lo[d] += below(region.box.extent()[d]);
      region.box.hi[d] -= below(region.box.extent()[d]);
    }
    return region;
  }

  static bool meet(const Region& a, const Region& b) {
    return a.buffer == b.buffer && detail::overlap(a.box, b.box);
  }

  // Trims both to the same extent, but for a halo around the input.
  static bool match(Region& output, Region& input, Index halo) {
    for (int d = 0; d < 3; ++d) {
      const Index extra = d == 2 ? halo : 0;
      const Index size = std::min(output.box.extent()[d], input.box.extent()[d] - extra);
      output.box.hi[d] = output.box.lo[d] + size;
      input.box.hi[d] = input.box.lo[d] + size + extra;
    }
    return !output.box.empty();
  }

  bool complete(Step& step, const Territory& territory) {
    using enum StepKind;
    const auto add_inputs = [&](Index count) {
      for (; count > 0; --count) step.inputs.push_back(part_of(any(territory.readable)));
    };
    if (step.kind == wait) return true;
    if (step.kind == host_view) {
      step.mode = any<Mode>({Mode::in, Mode::inout});
      return true;
    }
    if (step.kind == task || step.kind == variants) {
      step.mode = any<Mode>({Mode::out, Mode::inout, Mode::commute, Mode::reduce});
      add_inputs(below(4));
      return true;
    }
    if (step.kind == parent) {
      step.weak = below(2) == 0;
      add_inputs(below(3));
      Territory inner{{step.output}, step.inputs, territory.depth + 1};
      inner.readable.push_back(step.output);
      step.children = steps(inner, below(8));
      return true;
    }
    add_inputs(1);
    if (step.kind == histogram) {
      for (int d = 0; d < (below(2) == 0 ? 3 : 2); ++d)
        step.output.box.hi[d] = step.output.box.lo[d] + 1;
    } else if (step.kind != gather &&
               !match(step.output, step.inputs[0], step.kind == stencil ? 2 : 0)) {
      return false;
    }
    return !meet(step.output, step.inputs[0]);
  }

  std::mt19937_64 random_;
  Word last_id_ = 0;
};

}  // namespace

std::uint64_t seeds(std::uint64_t usual) {
  const char* factor = std::getenv("RANDOM_PROGRAMS");
  return factor == nullptr ? usual : std::llround(static_cast<double>(usual) * std::stod(factor));
}

std::vector<Step> random_program(std::uint64_t seed, int steps) {
  std::vector<Region> all;
  all.reserve(program_extents.size());
  for (const Extent<3>& extent : program_extents) all.push_back({all.size(), {{}, extent}});
  return Generator(seed).steps({all, all}, steps);
}

}  // namespace hetra::test
