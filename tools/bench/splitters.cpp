// The `auto` split on simulated platforms, beside the best static split, policy and device, and
// its recovery when a device slows down.
//
//   splitters [WORD...]
//
// Each word narrows the cases: a platform or a platform file, a kernel, a size (tiny, small,
// default, large or a number), resident or wrapped, settled, recovery, energy or edp. With the word
// `caches`, the devices have caches, which the policies' models know nothing of.
#include <hetra/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "studies/objectives.hpp"
#include "studies/splitting.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

using Words = std::vector<std::string>;

// A tiny launch is shorter than a GPU's latency. A small one is about as long. A large one
// fills `node` and fits in `laptop`.
struct Sizes {
  Index tiny;
  Index small;
  Index large;
};
const std::map<std::string, Sizes> sizes_of{{"saxpy", {1000, 100'000, 200'000'000}},
                                            {"nbody", {32, 500, 2'000'000}},
                                            {"mandelbrot", {16, 128, 16'000}},
                                            {"perlin", {16, 192, 16'000}},
                                            {"matmul", {32, 160, 8000}},
                                            {"jacobi", {32, 400, 14'000}}};

// The words that were given for one aspect of the cases, or else all that it has.
struct Aspect {
  Words all;
  Words given;

  const Words& chosen() const { return given.empty() ? all : given; }
  bool includes(const std::string& word) const { return std::ranges::count(chosen(), word) > 0; }
};

struct Selection {
  explicit Selection(const Words& words) {
    for (const auto& platform : studies::known_platforms()) platforms.all.push_back(platform.name);
    for (const auto& [name, known] : sizes_of) kernels.all.push_back(name);
    for (const std::string& word : words) {
      if (word == "caches") {
        has_caches = true;
      } else {
        aspect_of(word).given.push_back(word);
      }
    }
  }

  Aspect& aspect_of(const std::string& word) {
    Words valid;
    for (Aspect* aspect : {&platforms, &kernels, &sizes, &homes, &parts}) {
      if (std::ranges::count(aspect->all, word) > 0) return *aspect;
      valid.insert(valid.end(), aspect->all.begin(), aspect->all.end());
    }
    if (!word.empty() && word.find_first_not_of("0123456789") == std::string::npos) return sizes;
    if (std::filesystem::exists(word)) return platforms;
    throw UsageError(fmt::format("'{}' is not a number, a platform file, or one of {}", word,
                                 fmt::join(valid, ", ")));
  }

  std::vector<studies::KernelCase> cases(const Words& size_words, const Words& home_words) const {
    std::vector<studies::KernelCase> all;
    for (const std::string& kernel : kernels.chosen()) {
      for (const std::string& word : size_words) {
        const Index size = word == "tiny"      ? sizes_of.at(kernel).tiny
                           : word == "small"   ? sizes_of.at(kernel).small
                           : word == "large"   ? sizes_of.at(kernel).large
                           : word == "default" ? kernels::problem_named(kernel).default_size
                                               : std::stoll(word);
        for (const std::string& home : home_words) {
          all.push_back({kernel, {.size = size, .wrapped = home == "wrapped"}});
        }
      }
    }
    return all;
  }

  std::optional<studies::PlatformFigures> figures_of(const std::string& platform) const {
    const studies::PlatformFigures* known = studies::find_platform(platform);
    if (known == nullptr) return std::nullopt;
    studies::PlatformFigures figures = *known;
    figures.has_caches = has_caches;
    return figures;
  }

  bool has_caches = false;
  Aspect platforms;
  Aspect kernels;
  Aspect sizes{{"tiny", "small", "default", "large"}};
  Aspect homes{{"resident", "wrapped"}};
  Aspect parts{{"settled", "recovery", "energy", "edp"}};
};

std::string label_of(const studies::KernelCase& what) {
  return fmt::format("{:10} {:>9} {:8}", what.kernel, *what.options.size,
                     what.options.wrapped ? "wrapped" : "resident");
}

std::string in_percent(std::vector<double> shares) {
  for (double& share : shares) share *= 100;
  return fmt::format("{:.1f}", fmt::join(shares, "/"));
}

void print_settled(const std::string& platform, const Selection& selection, Verdicts& verdicts) {
  std::optional<studies::PlatformFile> file;
  const auto figures = selection.figures_of(platform);
  if (figures && (!figures->built_in || figures->has_caches)) file.emplace(*figures);
  const Config config = studies::planning_on(file ? file->path() : platform);

  fmt::print("\n{}, simulated: auto's median launch after the fifth, over that of each rival\n",
             platform);
  fmt::print("{:29} {:>9} {:>6} {:>3} | search<={} | policy<={:<11} | device<={:<5} | {}\n", "",
             "auto, ms", "mean", "at", studies::most_over_searched, studies::most_over_policy,
             studies::most_over_device, "shares of auto, of the search");
  for (const auto& what : selection.cases(selection.sizes.chosen(), selection.homes.chosen())) {
    const studies::SplitStudy study = studies::study_split(config, what, {});
    const studies::Settled& settled = study.automatic;
    const auto over = [&](double seconds, double target) {
      return verdicts.at_most(settled.seconds / seconds, target);
    };
    fmt::print("{} {:9.4g} {:6.3f} {:3} | {:12} | {} {:12} | {} {:6} | {}  {}\n", label_of(what),
               1e3 * settled.seconds, settled.mean / settled.seconds, settled.reached_at,
               over(study.searched_seconds, studies::most_over_searched),
               over(study.best_policy.seconds, studies::most_over_policy), study.best_policy.name,
               over(study.best_device.seconds, studies::most_over_device), study.best_device.name,
               in_percent(settled.shares), in_percent(study.searched_shares));
    std::fflush(stdout);
  }
}

void print_recovery(const studies::PlatformFigures& platform, const Selection& selection,
                    Verdicts& verdicts) {
  fmt::print("\n{}, simulated: the busiest device drops to a third of its speed\n", platform.name);
  fmt::print("{:29} {:6} {:>9} | within 5% at<={} | search<={} | shares\n", "", "device",
             "auto, ms", studies::most_recovery_launches, studies::most_over_searched);
  // Unless they are asked for, it leaves out the cases that latency or a link decides.
  const auto given_or = [](const Aspect& aspect, const Words& usual) {
    return aspect.given.empty() ? usual : aspect.given;
  };
  for (const auto& what : selection.cases(given_or(selection.sizes, {"default", "large"}),
                                          given_or(selection.homes, {"resident"}))) {
    const auto [device, after, searched_seconds] = studies::study_recovery(platform, what, {});
    fmt::print("{} {:6} {:9.4g} | {:15} | {:12} | {}\n", label_of(what), device,
               1e3 * after.seconds,
               verdicts.at_most(after.reached_at, studies::most_recovery_launches, 0),
               verdicts.at_most(after.seconds / searched_seconds, studies::most_over_searched),
               in_percent(after.shares));
    std::fflush(stdout);
  }
}

void print_objective(const std::string& platform, const std::string& objective,
                     const Selection& selection, Verdicts& verdicts) {
  Config config = studies::planning_on(platform);
  const Config for_time = config;
  config.set("objective", objective);
  fmt::print("\n{}, simulated: auto's settled launch under --objective {}\n", platform, objective);
  fmt::print("{:29} search<={} | over the fastest: time joules | shares of auto, of the search\n",
             "", studies::most_over_frugal_search);
  for (const auto& what : selection.cases(selection.sizes.chosen(), selection.homes.chosen())) {
    const auto [automatic, searched] = studies::study_objective(config, what, {});
    const measure::Sample fastest = studies::settled_launch(for_time, what);
    const double ratio = studies::score_of(automatic, config.objective) /
                         studies::score_of(searched, config.objective);
    fmt::print("{} {:12} | {:22.2f} {:6.2f} | {}  {}\n", label_of(what),
               verdicts.at_most(ratio, studies::most_over_frugal_search),
               automatic.seconds / fastest.seconds,
               automatic.joules.counted / fastest.joules.counted, in_percent(automatic.shares()),
               in_percent(searched.shares()));
    std::fflush(stdout);
  }
}

void compare_splitters(const Words& words, Verdicts& verdicts) {
  const Selection selection(words);
  for (const std::string& platform : selection.platforms.chosen()) {
    if (selection.parts.includes("settled")) print_settled(platform, selection, verdicts);
    const auto figures = selection.figures_of(platform);
    if (figures && selection.parts.includes("recovery")) {
      print_recovery(*figures, selection, verdicts);
    }
    for (const std::string objective : {"energy", "edp"}) {
      if ((!figures || figures->built_in) && selection.parts.includes(objective))
        print_objective(platform, objective, selection, verdicts);
    }
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_splitters);
}
