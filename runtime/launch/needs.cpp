#include "launch/needs.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

Box3 hull_of(const Touch& touch) {
  Box3 all;
  for (const Box3& box : touch.reads) all = hull(all, box);
  for (const Box3& box : touch.writes) all = hull(all, box);
  return all;
}

// What one launch writes, the next often reads with a halo, and could not if there were no room.
Box3 with_room_for_halos(Box3 box) {
  const Extent3 extent = box.extent();
  for (int d = 0; d < 3; ++d) {
    const Index room = std::min<Index>(extent[d] / 64, 16);
    box.lo[d] -= room;
    box.hi[d] += room;
  }
  return box;
}

// Arguments that alias, where one is written, have to alias on the device too.
bool must_share(const Need& a, const Need& b) {
  return a.buffer == b.buffer && overlap(a.box, b.box) && !(a.writes.empty() && b.writes.empty());
}

void merge_aliases(ChunkNeeds& chunk, const Label& label) {
  auto& needs = chunk.needs;
  for (std::size_t later = 1; later < needs.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (!must_share(needs[earlier], needs[later])) continue;
      Need& kept = needs[earlier];
      const Need& gone = needs[later];
      if (kept.exact && kept.box != gone.box) {
        misuse(label, "OpenCL C cannot be given two different slices that overlap and are written");
      }
      kept.is_input = kept.is_input || gone.is_input;
      kept.box = hull(kept.box, gone.box);
      kept.snug = hull(kept.snug, gone.snug);
      kept.wish = hull(kept.wish, gone.wish);
      kept.reads.insert(kept.reads.end(), gone.reads.begin(), gone.reads.end());
      kept.writes.insert(kept.writes.end(), gone.writes.begin(), gone.writes.end());
      needs.erase(needs.begin() + static_cast<std::ptrdiff_t>(later));
      for (int& need : chunk.need_of) {
        if (need == static_cast<int>(later)) need = static_cast<int>(earlier);
        if (need > static_cast<int>(later)) --need;
      }
      later = 0;  // the larger box may meet one that was passed
    }
  }
}

}  // namespace

std::size_t ChunkNeeds::bytes() const {
  std::size_t total = 0;
  for (const Need& need : needs) total += need.buffer->bytes(need.box);
  return total;
}

std::size_t ChunkNeeds::largest_bytes() const {
  std::size_t largest = 0;
  for (const Need& need : needs) largest = std::max(largest, need.buffer->bytes(need.box));
  return largest;
}

bool runs_generated(const Call& call, const DeviceInfo& device) {
  if (device.kind == DeviceKind::cuda) return !call.cuda;
  return device.kind == DeviceKind::opencl && !call.opencl && call.opencl_source.text.empty();
}

bool runs_source(const Call& call, const DeviceInfo& device) {
  return device.kind == DeviceKind::opencl && !call.opencl && !call.opencl_source.text.empty();
}

ChunkNeeds needs_of(const Workload& workload, const DeviceInfo& device, const Box3& chunk,
                    const Surroundings* around) {
  const bool exact = runs_source(workload.call(), device);
  ChunkNeeds result{.need_of = std::vector(workload.call().arguments.size(), -1)};
  for (std::size_t i = 0; i < result.need_of.size(); ++i) {
    const AccessRecord* access = workload.access_of(i);
    if (access == nullptr || workload.is_reduced(i)) continue;
    Touch touch = workload.touch(i, chunk);
    const Extent3& corner = access->box.lo;
    Need need{&state_of(*access), exact ? access->box : shifted(hull_of(touch), corner)};
    if (need.box.empty()) continue;
    if (around != nullptr && device.kind != DeviceKind::cpu) {
      const auto touched_by = [&](const Box3& range) {
        return range == chunk ? need.box : shifted(hull_of(workload.touch(i, range)), corner);
      };
      need.snug = intersection(with_room_for_halos(touched_by(around->segment)), access->box);
      need.wish = hull(touched_by(around->reach), need.snug);
      // A copy may outlast the task, and by then the program may have freed wrapped memory.
      if (chunk == workload.call().range && need.buffer->owned() && !workload.is_blank(i))
        need.reserved = access->box;
    }
    need.exact = exact;
    need.is_input = reads(access->mode);
    need.reads = std::move(touch.reads);
    need.writes = std::move(touch.writes);
    if (workload.is_blank(i)) {
      need.reads.clear();
    } else if (!touch.overwrites && need.writes != need.reads) {
      need.reads.insert(need.reads.end(), need.writes.begin(), need.writes.end());
    }
    for (Box3& box : need.reads) box = shifted(box, corner);
    for (Box3& box : need.writes) box = shifted(box, corner);
    result.need_of[i] = static_cast<int>(result.needs.size());
    result.needs.push_back(std::move(need));
  }
  if (device.kind != DeviceKind::cpu) merge_aliases(result, workload.label());
  return result;
}

Index private_copies(const Workload& workload, const DeviceInfo& device, const Box3& chunk,
                     std::size_t budget, CopyNeeds needs) {
  const double bytes =
      workload.bytes_where([](const AccessRecord& access) { return access.mode == Mode::reduce; });
  if (bytes == 0) return 1;
  // Each box of a list has as many copies of its own.
  const Index boxes = workload.call().boxes ? chunk.size() : 1;
  const auto room =
      static_cast<double>(std::min(needs.most_bytes, budget / 8)) / static_cast<double>(boxes);
  const Index items =
      std::max<Index>(1, std::min(workload.items(chunk), device.items_to_fill) / boxes);
  const Index each = needs.come_in_pairs ? 2 : 1;
  // Rounded up, so that there is never less room for pairs than for single copies.
  return boxes * each *
         std::clamp<Index>((static_cast<Index>(room / bytes) + each - 1) / each, 1,
                           (items + needs.items_for_each - 1) / needs.items_for_each);
}

std::vector<Need> reduction_targets(const Workload& workload) {
  std::vector<Need> needs;
  for (const AccessRecord& access : workload.submission().accesses) {
    if (access.mode != Mode::reduce) continue;
    needs.emplace_back(need_of(access)).reduction = access.operation;
  }
  return needs;
}

Need need_of(const AccessRecord& access) {
  Need need{&state_of(access), access.box, access.box};
  if (needs_old_values(access.mode)) need.reads = {access.box};
  if (writes(access.mode)) need.writes = {access.box};
  return need;
}

}  // namespace hetra::detail
