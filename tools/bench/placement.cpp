// Each scheduler on a tile Cholesky graph, on the simulated `node`.
//
//   placement [SIZE...]
#include <fmt/core.h>

#include <map>

#include "measure/trial.hpp"
#include "studies/placement.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

constexpr Index block = 2048;

void print_size(const studies::PlatformFigures& platform, Index size, Verdicts& verdicts) {
  const studies::LowerBound bound = studies::cholesky_bound(platform, size, block);
  fmt::print(
      "\n{}, simulated: n = {}, block {}; the bound is the larger of {:.4f} s of work and "
      "{:.4f} s of critical path\n",
      platform.name, size, block, bound.work, bound.critical_path);
  fmt::print("{:9} | {:>25} | {:>25}\n", "", "with no models", "again, with its models");
  fmt::print("{0:9} | {1:>8} {2:>7} {3:>8} | {1:>8} {2:>7} {3:>8}\n", "scheduler", "seconds",
             "/bound", "GB moved");
  const auto columns = [&](const measure::Sample& sample) {
    return fmt::format("{:8.4f} {:7.3f} {:8.1f}", sample.seconds, sample.seconds / bound.seconds(),
                       1e-9 * static_cast<double>(sample.bytes_moved()));
  };
  std::map<std::string, studies::Factorisations> runs;
  for (const std::string& name : measure::policy_names("scheduler")) {
    runs[name] = studies::factorise(studies::planning_on(platform.name), name, size, block);
    fmt::print("{:9} | {} | {}\n", name, columns(runs[name].first), columns(runs[name].second));
    std::fflush(stdout);
  }
  for (const auto run : {&studies::Factorisations::first, &studies::Factorisations::second}) {
    const auto bytes = [&](const char* name) {
      return static_cast<double>((runs.at(name).*run).bytes_moved());
    };
    fmt::print("{:6} heft over the bound {} (target {}); locality's bytes over eager's {} (1)\n",
               run == &studies::Factorisations::first ? "first:" : "again:",
               verdicts.at_most((runs.at("heft").*run).seconds / bound.seconds(),
                                studies::most_over_bound),
               studies::most_over_bound, verdicts.at_most(bytes("locality") / bytes("eager"), 1));
  }
}

void compare_schedulers(const std::vector<std::string>& words, Verdicts& verdicts) {
  std::vector<Index> sizes{40'960, 81'920, 122'880};
  if (!words.empty()) sizes.clear();
  for (const std::string& word : words) sizes.push_back(std::stoll(word));
  for (const Index size : sizes) print_size(*studies::find_platform("node"), size, verdicts);
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_schedulers);
}
