// What the `hetra trace` commands share.
#pragma once

#include <hetra/config.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include "report.hpp"
#include "trace/analysis.hpp"

namespace hetra::cli {

struct TraceFile {
  // Which devices' rooflines are worth measuring here, if they are not in the cache.
  enum class Roofs : std::uint8_t { none, for_findings, to_draw };

  // Warns if it is cut off.
  TraceFile(const Config& config, const std::string& path, Roofs roofs = Roofs::for_findings);

  // The labels of a simulated or cut-off trace, the makespan and the critical path.
  Record headline(const std::string& prefix = "") const;
  Table devices() const;

  trace::Trace trace;
  trace::Analysis analysis;
};

Report compared(const TraceFile& before, const TraceFile& after);

Field time_field(std::string key, trace::Time time);  // in seconds
Field part_field(std::string key, double part);
Field name_field(std::string key, const std::string& name);
Record finding_row(const trace::Finding& finding);

// Names may be unique to each task, so such a table has only its first rows.
template <class Item, class Row>
Table first_rows(std::string key, const std::vector<Item>& items, const Row& row_of) {
  constexpr std::size_t most_in_json = 10'000;
  constexpr std::size_t most_in_text = 15;
  Table table{.key = std::move(key), .most_shown = most_in_text};
  const std::size_t count = std::min(items.size(), most_in_json);
  for (std::size_t i = 0; i < count; ++i) table.rows.push_back(row_of(items[i]));
  table.left_out = items.size() - count;
  return table;
}

}  // namespace hetra::cli
