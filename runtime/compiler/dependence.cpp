#include "compiler/dependence.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace hetra::detail {
namespace {

// An index of an access, in the coordinates of the buffer.
Affine in_buffer(const Instance& instance, std::size_t access, std::size_t dimension) {
  Affine form = instance.whole[access].indices[dimension].form;
  form.rest =
      form.rest + Interval::point(instance.view_of(access).origin[static_cast<int>(dimension)]);
  return form;
}

Box3 box_in_buffer(const Instance& instance, std::size_t access) {
  const Actual& view = instance.view_of(access);
  return shifted(instance.whole[access].box(view.extent), view.origin);
}

// Moves the difference into `rest`. That loses nothing if the symbol has one value, so
// when(i == 0) { y[0] = ... } can be compared with y[i].
void set_factor(Affine& form, std::size_t symbol, Wide factor, const Domain& domain) {
  form.rest = form.rest + domain[symbol] * (form.factors[symbol] - factor);
  form.factors[symbol] = factor;
}

// The accesses whose hull is the read box, or the written box, of an argument.
struct Group {
  std::vector<std::size_t> accesses;
  Box3 box;  // in the buffer
};

Group group_of(const Instance& instance, std::size_t argument, bool written) {
  Group group;
  for (std::size_t a = 0; a < instance.whole.size(); ++a) {
    const AccessPlan::Access& access = instance.access(a);
    if (access.argument != argument || !(written ? access.writes : access.reads)) continue;
    const Box3 box = box_in_buffer(instance, a);
    if (box.empty()) continue;
    group.accesses.push_back(a);
    group.box = hull(group.box, box);
  }
  return group;
}

// The boxes of index i lie within factor * i + offsets, along one dimension of the buffer.
Interval offsets_of(const Instance& instance, const Group& group, std::size_t dimension,
                    std::size_t symbol, Wide factor) {
  std::optional<Interval> offsets;
  for (const std::size_t a : group.accesses) {
    Affine form = in_buffer(instance, a, dimension);
    form.factors[symbol] -= factor;
    const Interval own = form.over(instance.whole[a].domain);
    offsets = offsets.value_or(own).join(own);
  }
  return *offsets;
}

bool groups_separate(const Instance& instance, const Group& written, const Group& other,
                     std::size_t symbol) {
  if (!overlap(written.box, other.box)) return true;
  Interval running = instance.whole[written.accesses[0]].domain[symbol];
  std::array<Wide, 3> factors{1, 1, 1};
  for (const Group* group : {&written, &other}) {
    for (const std::size_t a : group->accesses) {
      const Reach& reach = instance.whole[a];
      running = running.join(reach.domain[symbol]);
      if (reach.domain[symbol].is_point()) continue;
      for (std::size_t d = 0; d < 3; ++d) factors[d] = reach.indices[d].form.factors[symbol];
    }
  }
  if (running.is_point()) return true;

  for (std::size_t d = 0; d < 3; ++d) {
    const Interval gap = offsets_of(instance, written, d, symbol, factors[d]) -
                         offsets_of(instance, other, d, symbol, factors[d]);
    if (std::max(-gap.lo, gap.hi) < magnitude(factors[d])) return true;
  }
  return false;
}

}  // namespace

bool solve(const std::array<Affine, 3>& forms, Domain& domain) {
  // In a flattened index such as (i * m + j) * n + l, each round settles one more symbol.
  for (std::size_t round = 0; round < symbols; ++round) {
    const Domain before = domain;
    for (const Affine& form : forms) {
      if (!narrow(form, {0, 0}, domain)) return false;
    }
    if (domain == before) break;
  }
  return true;
}

// The unknowns are how far apart the two iterations are in each symbol.
bool never_collide(const Instance& instance, std::size_t a, std::size_t b) {
  if (!overlap(box_in_buffer(instance, a), box_in_buffer(instance, b))) return true;
  const Domain& first = instance.whole[a].domain;
  const Domain& second = instance.whole[b].domain;
  std::array<Affine, 3> gaps;
  for (std::size_t d = 0; d < 3; ++d) {
    Affine x = in_buffer(instance, a, d);
    Affine y = in_buffer(instance, b, d);
    for (std::size_t s = 0; s < symbols; ++s) {
      if (x.factors[s] == y.factors[s]) continue;
      const Wide shared = first[s].size() < second[s].size() ? y.factors[s] : x.factors[s];
      set_factor(x, s, shared, first);
      set_factor(y, s, shared, second);
    }
    gaps[d] = {x.factors, x.rest - y.rest};
  }

  Domain apart;
  for (std::size_t s = 0; s < symbols; ++s) apart[s] = first[s] - second[s];
  return !solve(gaps, apart) || std::all_of(apart.begin(), apart.begin() + launch_symbols,
                                            [](const Interval& by) { return by == Interval{}; });
}

bool boxes_separate(const Instance& instance, std::size_t dimension) {
  const std::vector<Actual>& arguments = instance.arguments;
  for (std::size_t w = 0; w < arguments.size(); ++w) {
    if (arguments[w].buffer == nullptr || arguments[w].narrowed) continue;
    const Group written = group_of(instance, w, true);
    if (written.accesses.empty()) continue;
    for (std::size_t x = 0; x < arguments.size(); ++x) {
      if (arguments[x].buffer != arguments[w].buffer || arguments[x].narrowed) continue;
      for (const bool writes : {false, true}) {
        if (!groups_separate(instance, written, group_of(instance, x, writes), dimension)) {
          return false;
        }
      }
    }
  }
  return true;
}

}  // namespace hetra::detail
