#include "trace/phase_rows.hpp"

#include <map>
#include <set>

namespace hetra::trace {

std::vector<std::uint32_t> phase_rows(const Trace& trace) {
  std::vector<std::uint32_t> rows;
  std::multimap<Time, std::uint32_t> taken_until;
  std::set<std::uint32_t> free;
  for (const Phase& phase : trace.phases) {
    while (!taken_until.empty() && taken_until.begin()->first <= phase.time.start) {
      free.insert(taken_until.extract(taken_until.begin()).mapped());
    }
    rows.push_back(free.empty() ? static_cast<std::uint32_t>(taken_until.size())
                                : free.extract(free.begin()).value());
    taken_until.emplace(phase.time.end, rows.back());
  }
  return rows;
}

}  // namespace hetra::trace
