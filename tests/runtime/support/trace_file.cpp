#include "runtime/support/trace_file.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "support/catch.hpp"

namespace hetra::test {
namespace {

// Microseconds by which the clocks of two cores, or of a device, may disagree.
constexpr double clock_tolerance = 5;

double end_of(const Json& event) { return event.at("ts").get<double>() + event.value("dur", 0.0); }

}  // namespace

RecordedTrace::RecordedTrace(const std::filesystem::path& file)
    : document_(Json::parse(std::ifstream(file))) {
  for (const Json& event : document_.at("traceEvents")) {
    const std::string category = event.value("cat", "");
    const bool is_slice = category == "task" || category == "chunk";
    if (!is_slice && category != "submit" && category != "join") continue;
    const Json& args = event.at("args");
    Node& node = nodes_[args.at("id")];
    node.name = event.at("name");
    if (args.contains("submitted")) node.description = args;
    for (const Json& id : args.value("after", Json::array())) node.after.push_back(id);
    if (!is_slice) continue;
    node.first = std::min<double>(node.first, event.at("ts"));
    node.last = std::max(node.last, end_of(event));
  }
}

std::vector<Json> RecordedTrace::events(const std::string& category,
                                        const std::string& name) const {
  std::vector<Json> found;
  for (const Json& event : document_.at("traceEvents")) {
    if (event.value("cat", "") != category) continue;
    if (name.empty() || event.at("name") == name) found.push_back(event);
  }
  return found;
}

std::uint64_t RecordedTrace::id_of(const std::string& name) const {
  const auto name_of = [](const auto& entry) -> const std::string& { return entry.second.name; };
  CAPTURE(name);
  REQUIRE(std::ranges::count(nodes_, name, name_of) == 1);
  return std::ranges::find(nodes_, name, name_of)->first;
}

Json RecordedTrace::task(const std::string& name) const {
  return nodes_.at(id_of(name)).description;
}

std::set<std::string> RecordedTrace::ancestors(const std::string& name) const {
  std::set<std::string> names;
  std::set<std::uint64_t> seen;
  for (std::vector next = nodes_.at(id_of(name)).after; !next.empty();) {
    const std::uint64_t id = next.back();
    next.pop_back();
    if (!seen.insert(id).second) continue;
    const Node& node = nodes_.at(id);
    if (!node.description.is_null()) names.insert(node.name);
    next.insert(next.end(), node.after.begin(), node.after.end());
  }
  return names;
}

double RecordedTrace::released(std::uint64_t id, std::map<std::uint64_t, double>& known) const {
  if (const auto found = known.find(id); found != known.end()) return found->second;
  const Node& node = nodes_.at(id);
  double time = node.last;
  for (const std::uint64_t before : node.after) time = std::max(time, released(before, known));
  return known[id] = time;
}

void RecordedTrace::check_lanes() const {
  std::map<int, std::multimap<std::int64_t, std::int64_t>> lanes;
  for (const Json& event : document_.at("traceEvents")) {
    if (event.at("name") == "thread_name") REQUIRE(lanes.try_emplace(event.at("tid")).second);
    if (event.at("ph") != "X" || event.at("dur") == 0) continue;
    lanes.at(event.at("tid"))
        .emplace(std::llround(1e3 * event.at("ts").get<double>()),
                 std::llround(1e3 * end_of(event)));
  }
  for (const auto& [lane, slices] : lanes) {
    const auto overlap = [](const auto& one, const auto& next) { return one.second > next.first; };
    CAPTURE(lane);
    REQUIRE(std::ranges::adjacent_find(slices, overlap) == slices.end());
  }
}

void RecordedTrace::check_consistency() const {
  check_lanes();
  std::map<std::uint64_t, double> known;
  for (const auto& [id, node] : nodes_) {
    if (node.name == "join") continue;
    INFO(node.name << " " << node.description);
    REQUIRE(node.description.is_object());
    const double submitted = node.description.at("submitted");
    double earliest = std::max(submitted, node.description.value("ready", 0.0));
    // A launch may be queued ahead, and each of its chunks then follows only the chunks that it
    // needs.
    const bool may_run_ahead = node.description.value("devices", Json::array()).size() > 1 ||
                               node.description.value("devices", Json::array({0}))[0] != 0;
    for (const auto before : may_run_ahead ? decltype(node.after){} : node.after)
      earliest = std::max(earliest, released(before, known));
    REQUIRE(node.first + clock_tolerance >= earliest);
    if (!node.description.contains("parent")) continue;
    REQUIRE(nodes_.at(node.description.at("parent")).first <= submitted + clock_tolerance);
  }
  for (const Json& wait : events("wait")) {
    if (wait.at("args").contains("for")) {
      REQUIRE(released(wait.at("args").at("for"), known) <= end_of(wait) + clock_tolerance);
    }
  }
}

}  // namespace hetra::test
