// Reads a trace as any JSON reader would, and knows nothing of `hetra trace`.
#pragma once

#include <hetra/config.hpp>

#include <nlohmann/json.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/temporary_directory.hpp"

namespace hetra::test {

using Json = nlohmann::json;

class RecordedTrace {
 public:
  explicit RecordedTrace(const std::filesystem::path& file);

  const Json& header() const { return document_.at("otherData"); }
  // Those of a category, and of that name if one is given.
  std::vector<Json> events(const std::string& category, const std::string& name = "") const;
  // The arguments that describe the only task of that name.
  Json task(const std::string& name) const;
  // The names of all the tasks that it follows, however indirectly.
  std::set<std::string> ancestors(const std::string& name) const;

  // Fails the test unless ids resolve, lanes are declared and never overlap, and times are causal.
  void check_consistency() const;

 private:
  struct Node {
    std::string name;
    Json description;  // null for a join
    std::vector<std::uint64_t> after;
    double first = 1e300;
    double last = 0;
  };

  std::uint64_t id_of(const std::string& name) const;
  double released(std::uint64_t id, std::map<std::uint64_t, double>& known) const;
  void check_lanes() const;

  Json document_;
  std::map<std::uint64_t, Node> nodes_;
};

class TraceFile {
 public:
  std::filesystem::path path() const { return folder_.path() / "trace.json"; }
  Config added_to(Config config = {}) const {
    config.trace = path();
    return config;
  }
  RecordedTrace read() const { return RecordedTrace(path()); }

 private:
  TemporaryDirectory folder_;
};

}  // namespace hetra::test
