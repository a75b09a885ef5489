#include "passes/cut.hpp"

#include <algorithm>
#include <utility>

namespace hetra::codegen {

Cut::Cut(const ir::Kernel& kernel, std::vector<Place> path)
    : kernel_(&kernel), path_(std::move(path)) {
  ir::Block later = rest_after(path_.size());
  later.insert(later.begin(), loop());
  for (const Id id : inputs_of(kernel, later)) {
    (is_leaf(kernel[id].op) && kernel[id].op != Op::index ? leaves_ : context_).push_back(id);
  }
}

void Cut::search(const ir::Kernel& kernel, const ir::Block& block, std::vector<Place> path,
                 std::vector<Cut>& found) {
  for (path.push_back({&block, 0}); path.back().position < block.size(); ++path.back().position) {
    const ir::Node& node = kernel[block[path.back().position]];
    if (node.op == Op::sum || node.op == Op::for_each) found.push_back({kernel, path});
    if (node.op != Op::when) continue;
    for (const ir::Block& branch : node.blocks) search(kernel, branch, path, found);
  }
}

std::optional<Cut> Cut::of(const ir::Kernel& kernel) {
  std::vector<Cut> found;
  search(kernel, kernel.body, {}, found);
  // A local array cannot be handed to other items.
  std::erase_if(found, [&](const Cut& cut) {
    return std::ranges::any_of(cut.context_, [&](Id id) { return kernel[id].op == Op::array; });
  });
  if (found.empty()) return std::nullopt;
  const auto uneven = std::ranges::find_if(found, &Cut::is_uneven);
  return uneven == found.end() ? found.front() : *uneven;
}

bool Cut::is_uneven() const {
  return !std::ranges::all_of((*kernel_)[loop()].operands,
                              [&](Id bound) { return is_launch_wide(*kernel_, bound); });
}

ir::Block Cut::rest_after(std::size_t levels) const {
  ir::Block rest;
  while (levels-- > 0) {
    const auto after = std::span(*path_[levels].block).subspan(path_[levels].position + 1);
    rest.insert(rest.end(), after.begin(), after.end());
  }
  return rest;
}

void Cut::begin(Cloner& cloner, const std::function<void(const std::vector<Id>&)>& reached) const {
  const std::function<void(std::size_t)> descend = [&](std::size_t level) {
    const auto [block, position] = path_[level];
    cloner.block(std::span(*block).first(position));
    if (level + 1 == path_.size()) {
      std::vector<Id> values(context_.size());
      std::ranges::transform(context_, values.begin(), [&](Id id) {
        return cloner.from[id].op == Op::variable ? cloner.to.get(cloner[id]) : cloner[id];
      });
      return reached(values);
    }
    const ir::Node& when = cloner.from[(*block)[position]];
    const auto take = [&](const ir::Block& branch) {
      if (&branch == path_[level + 1].block) return descend(level + 1);
      cloner.block(branch);
      cloner.block(rest_after(level + 1));
    };
    cloner.to.when(
        cloner[when.operands[0]], [&] { take(when.blocks[0]); }, [&] { take(when.blocks[1]); });
  };
  descend(0);
}

void Cut::resume(Cloner& cloner, const std::vector<Id>& values) const {
  cloner.block(leaves_);
  for (std::size_t at = 0; const Id id : context_) {
    const Id value = values[at++];
    cloner[id] = cloner.from[id].op == Op::variable ? cloner.to.variable(value) : value;
  }
}

}  // namespace hetra::codegen
