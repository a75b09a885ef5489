#pragma once

#include <memory>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "graph/access_group.hpp"
#include "support/box_map.hpp"

namespace hetra::detail {

// The history of a buffer that is accessed in boxes. Programs use the same boxes again and again,
// so a repeated one costs a constant however many others there are.
class SlicedHistory {
 public:
  SlicedHistory(const Extent3& extent, AccessGroup whole);
  SlicedHistory(const SlicedHistory&) = delete;
  SlicedHistory& operator=(const SlicedHistory&) = delete;
  ~SlicedHistory();

  void add(const AccessRecord& access, TaskRef accessor, Linker& linker);

 private:
  // Elements that have the same history.
  struct Cell {
    AccessGroup group;
    Index size = 0;
    std::optional<Box3> box;  // if they are known to make one, under which `by_box_` has them
    Index covered = 0;        // by the access that is being added
    std::shared_ptr<Cell> successor;  // takes over the covered elements
  };

  // Readers of one box of many cells. Each cell knows only the marker that follows them all.
  struct WideRead {
    Box3 box;
    TaskRef before;
    Linker after;  // open until something writes there
  };

  struct BoxHash {
    std::size_t operator()(const Box3& box) const noexcept;
  };

  std::shared_ptr<Cell> make_cell(AccessGroup group, Index size);
  std::vector<Cell*> cells_under(const Box3& box);
  bool join_cut_cells(const std::vector<Cell*>& cells, const AccessRecord& access, TaskRef accessor,
                      const Linker& linker);
  void add_to_each(const std::vector<Cell*>& cells, const AccessRecord& access, TaskRef accessor,
                   Linker& linker);
  Cell& replace(const std::vector<Cell*>& cells, const Box3& box, AccessGroup group);
  void remove_covered(Cell& cell);
  void index(Cell& cell, const Box3& box);
  void open_wide_read(const std::vector<Cell*>& cells, const AccessRecord& access,
                      const Linker& linker);
  bool join_wide_read(const AccessRecord& access, TaskRef accessor, Linker& linker);
  void close_wide_reads(const Box3& written);

  // Boxes come again in the order of their first use. Side by side, they are fetched ahead.
  std::pmr::unsynchronized_pool_resource pool_{{.largest_required_pool_block = 256}};
  std::pmr::unordered_map<Box3, Cell*, BoxHash> by_box_{&pool_};
  std::vector<WideRead> wide_reads_;
  BoxMap<std::shared_ptr<Cell>> cells_;
};

}  // namespace hetra::detail
