#include "graph/sliced_history.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// Up to this many cells, visiting each is cheaper than making markers.
constexpr std::size_t few_cells = 8;
constexpr std::size_t most_wide_reads = 8;
constexpr std::size_t most_cut_cells = 64;

// A marker that stands for a task cannot also be what the task's other accesses wait for.
bool stands_alone(const AccessRecord& access, TaskRef accessor) {
  return std::ranges::none_of(accessor.task->accesses(), [&](const AccessRecord& other) {
    return &other != &access && other.buffer == access.buffer && overlap(other.box, access.box);
  });
}

}  // namespace

std::size_t SlicedHistory::BoxHash::operator()(const Box3& box) const noexcept {
  // Neighbouring boxes land in neighbouring buckets, which a sweep then finds in the cache.
  return static_cast<std::size_t>(box.lo[0]) * 1'000'003 * 1'000'003 +
         static_cast<std::size_t>(box.lo[1]) * 1'000'003 + static_cast<std::size_t>(box.lo[2]);
}

SlicedHistory::SlicedHistory(const Extent3& extent, AccessGroup whole)
    : cells_(extent, make_cell(std::move(whole), extent.size())) {}

SlicedHistory::~SlicedHistory() {
  for (WideRead& read : wide_reads_) read.after.seal_marker();
}

void SlicedHistory::add(const AccessRecord& access, TaskRef accessor, Linker& linker) {
  if (writes(access.mode)) close_wide_reads(access.box);
  if (const auto same = by_box_.find(access.box); same != by_box_.end()) {
    return same->second->group.add(access, accessor, linker);
  }
  if (access.mode == Mode::in && join_wide_read(access, accessor, linker)) return;

  std::vector<Cell*> cells = cells_under(access.box);
  if (cells.size() > most_cut_cells && join_cut_cells(cells, access, accessor, linker))
    cells = cells_under(access.box);
  if (is_exclusive(access.mode)) {
    for (const Cell* cell : cells) cell->group.precede(accessor, linker);
    replace(cells, access.box, {}).group.add(access, accessor, linker);
  } else if (cells.size() <= few_cells || !stands_alone(access, accessor)) {
    add_to_each(cells, access, accessor, linker);
  } else if (access.mode == Mode::in) {
    open_wide_read(cells, access, linker);
    join_wide_read(access, accessor, linker);
  } else {
    // Coming after all that was there is one of the orders that commute and reduce allow.
    Linker join = linker.make_marker();
    for (const Cell* cell : cells) cell->group.precede({}, join);
    replace(cells, access.box, {access, join.seal_marker()}).group.add(access, accessor, linker);
  }
}

std::shared_ptr<SlicedHistory::Cell> SlicedHistory::make_cell(AccessGroup group, Index size) {
  return std::allocate_shared<Cell>(std::pmr::polymorphic_allocator<Cell>(&pool_),
                                    Cell{std::move(group), size});
}

std::vector<SlicedHistory::Cell*> SlicedHistory::cells_under(const Box3& box) {
  std::vector<Cell*> cells;
  cells_.visit(box, [&](const Box3& piece, const std::shared_ptr<Cell>& cell) {
    if (cell->covered == 0) cells.push_back(cell.get());
    cell->covered += piece.size();
  });
  return cells;
}

// Columns after rows would cut every row again and again, into as many cells as there are elements.
// So the rows become one cell, and what touches any of it from now on follows all that was there.
bool SlicedHistory::join_cut_cells(const std::vector<Cell*>& cells, const AccessRecord& access,
                                   TaskRef accessor, const Linker& linker) {
  const auto is_cut = [](const Cell* cell) { return cell->box && cell->covered < cell->size; };
  // An edge that is not needed must not lead to the task itself, or to a view that the program
  // holds.
  if (std::cmp_less_equal(std::ranges::count_if(cells, is_cut), most_cut_cells) ||
      std::ranges::count(accessor.task->accesses(), access.buffer, &AccessRecord::buffer) > 1 ||
      accessor.task->pool->host_views > 0)
    return false;

  Linker join = linker.make_marker();
  std::vector<Box3> boxes;
  Index size = 0;
  for (Cell* cell : cells) {
    const std::optional<Box3> box = is_cut(cell) ? cell->box : std::nullopt;
    cell->covered = 0;
    if (!box) continue;
    cell->group.precede({}, join);
    boxes.push_back(*box);
    size += cell->size;
  }
  const auto joined = make_cell(AccessGroup(join.seal_marker()), size);
  for (const Box3& box : boxes) {
    close_wide_reads(box);
    by_box_.erase(box);
    cells_.assign(box, joined);
  }
  return true;
}

void SlicedHistory::add_to_each(const std::vector<Cell*>& cells, const AccessRecord& access,
                                TaskRef accessor, Linker& linker) {
  std::vector<Cell*> divided;
  for (Cell* cell : cells) {
    if (cell->covered < cell->size) {
      cell->successor = make_cell(cell->group, cell->covered);
      remove_covered(*cell);
      divided.push_back(cell);
    }
    cell->covered = 0;
    Cell& touched = cell->successor ? *cell->successor : *cell;
    touched.group.add(access, accessor, linker);
    if (cells.size() == 1) index(touched, access.box);
  }
  if (divided.empty()) return;
  cells_.update(access.box, [](const Box3& /*piece*/, std::shared_ptr<Cell>& cell) {
    if (cell->successor) cell = cell->successor;
  });
  for (Cell* cell : divided) cell->successor.reset();
}

SlicedHistory::Cell& SlicedHistory::replace(const std::vector<Cell*>& cells, const Box3& box,
                                            AccessGroup group) {
  for (Cell* cell : cells) remove_covered(*cell);
  const auto cell = make_cell(std::move(group), box.size());
  cells_.assign(box, cell);
  index(*cell, box);
  return *cell;
}

void SlicedHistory::remove_covered(Cell& cell) {
  cell.size -= std::exchange(cell.covered, 0);
  if (const auto box = std::exchange(cell.box, std::nullopt)) by_box_.erase(*box);
}

void SlicedHistory::index(Cell& cell, const Box3& box) {
  cell.box = box;
  by_box_.emplace(box, &cell);
}

void SlicedHistory::open_wide_read(const std::vector<Cell*>& cells, const AccessRecord& access,
                                   const Linker& linker) {
  if (wide_reads_.size() == most_wide_reads) {
    wide_reads_.front().after.seal_marker();
    wide_reads_.erase(wide_reads_.begin());
  }
  Linker before = linker.make_marker();
  const Linker after = linker.make_marker(true);
  add_to_each(cells, access, after.task().ref(), before);
  wide_reads_.push_back({access.box, before.seal_marker(), after});
}

bool SlicedHistory::join_wide_read(const AccessRecord& access, TaskRef accessor, Linker& linker) {
  const auto read = std::ranges::find(wide_reads_, access.box, &WideRead::box);
  if (read == wide_reads_.end() || !stands_alone(access, accessor)) return false;
  linker.depend_on(read->before);
  read->after.depend_on(accessor);
  if (read->after.edges() == Task::submission_bias / 2) close_wide_reads(access.box);
  return true;
}

void SlicedHistory::close_wide_reads(const Box3& written) {
  std::erase_if(wide_reads_, [&](WideRead read) {
    if (!overlap(read.box, written)) return false;
    read.after.seal_marker();
    return true;
  });
}

}  // namespace hetra::detail
