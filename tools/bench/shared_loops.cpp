// shared_loops [WORD...]: time loops on all devices of the simulated platforms, beside the best
// device alone. A word is a platform, a loop or a grid's side. The HETRA_ variables apply.
#include <algorithm>
#include <cctype>

#include "studies/loops.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

constexpr int warm_up = 20;
constexpr int timed_steps = 200;
// From this side on, a stencil should keep the four GPUs of `node` busy.
constexpr Index large_side = 8192;

void compare(const std::string& platform, const std::string& loop, Index n, Verdicts& verdicts) {
  Config config = Config::from_environment();
  config.simulate = platform;
  config.dry_run = true;
  const auto seconds_on = [&](Config own, const std::string& devices) {
    own.explain = own.explain && devices == "auto";
    own.devices = devices;
    return studies::seconds_for_each_step(own, loop, n, warm_up, timed_steps);
  };
  // The first GPU is the fastest on each platform.
  const double cpu = seconds_on(config, "cpu");
  const double gpu = seconds_on(config, "cuda:0");
  const double all = seconds_on(config, "auto");
  config.explain = config.one_cut = false;
  const double separate = seconds_on(config, "auto");
  const double alone = std::min(cpu, gpu);
  const bool is_large_stencil = platform == "node" && n >= large_side &&
                                (loop == "jacobi" || loop == "wave" || loop == "maxwell");
  fmt::print("{:<13}{:<13}{:>7}{:>8}{:>12.1f}{:>11.3f}{:>9}{:>9}\n", platform, loop, n,
             cpu < gpu ? "cpu" : "cuda:0", alone * 1e6, separate / alone,
             verdicts.at_most(all / alone, 1.02),
             is_large_stencil ? verdicts.at_least(gpu / all, 3.5) : "");
  std::fflush(stdout);
}

void compare_all(const std::vector<std::string>& words, Verdicts& verdicts) {
  std::vector<std::string> platforms;
  std::vector<std::string> loops;
  std::vector<Index> sides;
  for (const std::string& word : words) {
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
      sides.push_back(std::stol(word));
    } else {
      (std::ranges::count(studies::TimeLoop::names, word) > 0 ? loops : platforms).push_back(word);
    }
  }
  if (platforms.empty()) platforms = {"laptop", "workstation", "node"};
  if (loops.empty()) loops.assign(studies::TimeLoop::names.begin(), studies::TimeLoop::names.end());
  if (sides.empty()) sides = {64, 256, 1024, 3000, large_side};
  fmt::print("{:<13}{:<13}{:>7}{:>8}{:>12}{:>11}{:>9}{:>9}\n", "platform", "loop", "n", "best",
             "its step, us", "separately", "one cut", "speed");
  for (const std::string& platform : platforms) {
    for (const std::string& loop : loops) {
      for (const Index n : sides) compare(platform, loop, n, verdicts);
    }
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_all);
}
