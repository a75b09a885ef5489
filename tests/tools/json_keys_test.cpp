#include <fstream>
#include <regex>

#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

using Keys = std::set<std::string>;

void add_keys(const Json& value, Keys& keys) {
  if (!value.is_structured()) return;
  for (const auto& [key, inner] : value.items()) {
    if (value.is_object()) keys.insert(key);
    add_keys(inner, keys);
  }
}

Keys documented_keys() {
  Keys keys;
  std::ifstream page(HETRA_TEST_EXAMPLES "/../docs/json.md");
  const std::regex quoted("`(\\w+)`");
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with('|')) continue;
    for (std::sregex_iterator at(line.begin(), line.end(), quoted), end; at != end; ++at) {
      keys.insert(at->str(1));
    }
  }
  return keys;
}

TEST_CASE("the manual lists exactly the keys that the commands print") {
  const Folder folder;
  std::filesystem::copy_file(HETRA_TEST_EXAMPLES "/vortex.inputs", folder.path() / "vortex.inputs");
  Keys printed;
  for (const std::string command :
       {"info --devices cpu",
        "info",
        "roofline --simulate laptop",
        "spmv random:4 --output b.mtx",
        "cg stencil5:4 --max-iterations 1",
        "solve convection:3 --tolerance 1e-30",
        "cg stencil5:4 --as-rank 1/2",
        "bfs stencil5:4",
        "lu random:4 --rhs b.mtx",
        "lu random:64 --block sweep --simulate laptop --dry-run",
        "amr vortex.inputs --dim 2 max_step=0 --devices cpu --trace a.json",
        "amr vortex.inputs --dim 2 max_step=0 --devices cpu prob.type=blast",
        "kernel saxpy --size 9999999 --wrapped --simulate node --dry-run --split static --trace b",
        "kernel saxpy --size 99 --simulate laptop --compare",
        "kernel cholesky --size 8 --simulate laptop --compare",
        "kernel saxpy --size 999 --devices opencl --tune --tune-seconds 1",
        "kernel saxpy --size 999999 --devices opencl --wrapped --repeat 3",
        "models",
        "models --clear",
        "trace summary a.json",
        "trace summary b",
        "trace summary a.json b",
        "trace summary b a.json",
        "trace report a.json"}) {
    if (!with_opencl && command.find("opencl") != std::string::npos) return;
    CAPTURE(command);
    add_keys(Json::parse(folder.hetra(command + " --json --cache-dir cache").out), printed);
  }
  const Keys documented = documented_keys();
  std::vector<std::string> differences;
  std::ranges::set_symmetric_difference(printed, documented, std::back_inserter(differences));
  // A machine that has every kind of device has no reason to give.
  std::erase(differences, "reason");
  CAPTURE(differences);
  CHECK(differences.empty());
}

}  // namespace
}  // namespace hetra::test
