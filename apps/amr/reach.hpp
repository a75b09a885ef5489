// How far a stencil reaches, which is found by calling it with stand-ins.
#pragma once

#include <hetra/amr/stencil.hpp>

#include <map>
#include <optional>
#include <shared_mutex>
#include <vector>

namespace hetra::amr {

// One use of a field by a stencil.
struct Touch {
  std::size_t argument = 0;
  int component = 0;
  std::array<int, 3> moves{};  // from the stencil's cell
  bool is_in_plane = false;
  bool reads = true;
  bool writes = false;
  bool may_be_skipped = false;  // the stencil has a branch

  bool operator==(const Touch&) const = default;
};

// The stencils that one simulation has met. Any thread may call it.
class Reaches {
 public:
  explicit Reaches(int dimensions) : dimensions_(dimensions) {}

  // Throws UsageError unless the stencil stays within the ghost cells and its fields' components,
  // and its cells are independent. Without a region it is a boundary's, and must not move at all.
  void require_within(const detail::StencilCall& call, std::optional<Region> region,
                      int ghost_cells) const;
  // In the order of its code, each once.
  const std::vector<Touch>& of(const detail::StencilCall& call) const;

 private:
  int dimensions_;
  mutable std::shared_mutex mutex_;
  mutable std::map<const void*, std::vector<Touch>> known_;
};

}  // namespace hetra::amr
