#include "trace/report/tracks.hpp"

#include <algorithm>
#include <array>
#include <concepts>

#include "trace/phase_rows.hpp"

namespace hetra::trace::report {
namespace {

Mark slice_mark(const Trace& trace, const Legend& legend, const Slice& slice) {
  return {slice.time, legend.styles[trace.tasks[slice.task].name], slice.task, slice.range};
}

Style transfer_style(const Trace& trace, const Transfer& transfer) {
  if (transfer.from == trace.cpu) return Style::to_device;
  return transfer.to == trace.cpu ? Style::to_host : Style::device_to_device;
}

std::vector<Track> lane_tracks(const Trace& trace, const Legend& legend) {
  constexpr std::array<std::string_view, 5> roles{"thread", "worker", "compute", "copy",
                                                  "compiler"};
  std::vector<Track> tracks;
  tracks.reserve(trace.lanes.size());
  for (const Lane& lane : trace.lanes) {
    tracks.push_back({roles[static_cast<std::size_t>(lane.role)], lane.name, lane.device});
  }
  for (const Slice& slice : trace.slices) {
    tracks[slice.lane].marks.push_back(slice_mark(trace, legend, slice));
  }
  for (std::uint32_t i = 0; const Transfer& copy : trace.transfers) {
    tracks[copy.lane].marks.push_back({copy.time, transfer_style(trace, copy), i++, copy.name});
  }
  for (std::uint32_t i = 0; const Compilation& build : trace.compilations) {
    tracks[build.lane].marks.push_back({build.time, Style::compilation, i++, build.name});
  }
  for (std::uint32_t i = 0; const Wait& wait : trace.waits) {
    if (wait.thread != none) tracks[wait.thread].marks.push_back({wait.time, Style::wait, i});
    ++i;
  }
  // A lane may hold several kinds, and a mark without length may start with the next.
  const auto order = [](const Mark& mark) { return std::pair(mark.time.start, mark.time.end); };
  for (Track& track : tracks) {
    if (!std::ranges::is_sorted(track.marks, {}, order)) std::ranges::sort(track.marks, {}, order);
  }
  return tracks;
}

std::vector<Track> phase_tracks(const Trace& trace) {
  std::vector<Track> rows;
  for (std::uint32_t i = 0; const std::uint32_t row : phase_rows(trace)) {
    if (row == rows.size()) rows.push_back({"phases", rows.empty() ? "phases" : ""});
    const Phase& phase = trace.phases[i];
    rows[row].marks.push_back({phase.time, Style::phase, i++, phase.name});
  }
  return rows;
}

// The chosen slices on one row: each loses what the earlier ones cover.
std::vector<Mark> flattened(const Trace& trace, const Legend& legend,
                            std::predicate<const Slice&> auto is_chosen) {
  std::vector<Mark> marks;
  for (const Slice& slice : trace.slices) {
    if (!is_chosen(slice)) continue;
    Mark mark = slice_mark(trace, legend, slice);
    mark.name = none;
    if (!marks.empty()) {
      Mark& last = marks.back();
      if (mark.time.start < last.time.end && mark.time.end <= last.time.end) continue;
      if (mark.time.start <= last.time.end && mark.item == last.item) {
        last.time.end = mark.time.end;
        continue;
      }
      mark.time.start = std::max(mark.time.start, last.time.end);
    }
    marks.push_back(mark);
  }
  return marks;
}

Track critical_track(const Trace& trace, const CriticalPath& path, const Legend& legend) {
  std::vector<bool> is_critical(trace.tasks.size());
  for (const TaskIndex task : path.tasks) is_critical[task] = true;
  return {"critical", "critical path", none,
          flattened(trace, legend, [&](const Slice& slice) { return is_critical[slice.task]; })};
}

Track eviction_track(const Trace& trace, DeviceIndex device) {
  Track track{"evictions", "evictions", device};
  for (std::uint32_t i = 0; const Eviction& eviction : trace.evictions) {
    if (eviction.device == device) {
      track.marks.push_back({{eviction.time, eviction.time}, Style::eviction, i, eviction.name});
    }
    ++i;
  }
  return track;
}

}  // namespace

std::vector<Track> make_tracks(const Trace& trace, const Analysis& analysis, const Legend& legend) {
  std::vector<Track> tracks = phase_tracks(trace);
  std::ranges::move(lane_tracks(trace, legend), std::back_inserter(tracks));
  tracks.push_back(critical_track(trace, analysis.critical_path, legend));
  for (DeviceIndex device = 0; device < trace.devices.size(); ++device) {
    tracks.push_back(eviction_track(trace, device));
    const auto computes = [&](const Lane& lane) {
      return lane.device == device && lane.role == Role::compute;
    };
    if (std::ranges::count_if(trace.lanes, computes) > 1) {
      const auto is_here = [&](const Slice& slice) { return computes(trace.lanes[slice.lane]); };
      tracks.push_back({"busy", "", device, flattened(trace, legend, is_here)});
    }
  }
  // An idle worker or accelerator is worth seeing.
  std::erase_if(tracks, [](const Track& track) {
    return track.marks.empty() && track.kind != "worker" && track.kind != "compute";
  });
  return tracks;
}

}  // namespace hetra::trace::report
