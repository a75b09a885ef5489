#include "compiler/search.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace hetra::detail {
namespace {

constexpr double least_gain = 1.03;  // less is as likely to be noise
constexpr double hopeless_slowdown = 1.5;

// Settings of one pass, of which the best is kept.
using Alternatives = std::vector<std::string>;

// What changes the order of memory accesses comes first, since it decides what the rest can give.
std::vector<Alternatives> steps_for(const SearchOrder& order) {
  Alternatives forms{"nested=in-place",         "nested=sub-group,team=4",
                     "nested=sub-group,team=8", "nested=sub-group,team=32",
                     "nested=work-group",       "nested=by-length",
                     "nested=worklist"};
  if (order.kind == DeviceKind::cuda) {
    forms.insert(forms.end(), {"nested=warp-launch", "nested=block-launch"});
  }
  const Alternatives thresholds{"threshold=0", "threshold=32", "threshold=256", "threshold=4096"};
  if (order.only_nested) return {forms, thresholds};
  return {{"coalesce=on"},
          {"tree=on", "tree=off"},
          {"vector=8", "vector=4", "vector=16", "vector=2"},
          // A square block can gain where neither of its sides does alone.
          {"outputs=4", "vector=8,outputs=8", "outputs=8", "outputs=2"},
          {"collapse=on", "collapse=off"},
          {"narrow=on", "narrow=off"},
          forms,
          thresholds,
          {"stage=16", "stage=64"},
          {"unroll=4", "unroll=2", "unroll=8"},
          {"group=64", "group=128", "group=256", "group=512"}};
}

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class PassSearch {
 public:
  PassSearch(TestBench& bench, const SearchOrder& order)
      : bench_(bench), order_(order), best_(order.forced), start_(bench.now()) {}

  Tuning run() && {
    if (std::string fault = bench_.fault_of(best_); !fault.empty()) {
      return {.trials = {{.change = "plain", .verdict = std::move(fault)}}};
    }
    tried_.insert(bench_.applied(best_));
    report_.plain_seconds = report_.seconds = bench_.seconds(best_);
    // A pass may pay only once a later one is on.
    for (is_first_round_ = true;; is_first_round_ = false) {
      const Recipe before = best_;
      for (const Alternatives& step : steps_for(order_)) try_each(step);
      if (best_ == before || !is_first_round_) break;
    }
    if (best_ != order_.forced) confirm();
    report_.passes = best_.beyond(order_.forced).text();
    return std::move(report_);
  }

 private:
  struct Duel {
    double seconds = 0;
    double speedup = 0;
  };

  // They take turns, so that a change in the machine's load falls on both.
  Duel duel(const Recipe& challenger, const Recipe& holder) {
    std::vector<double> times;
    std::vector<double> ratios;
    const double start = bench_.now();
    while (times.size() < 3 || times.size() % 2 == 0 ||
           (times.size() < 21 && bench_.now() - start < order_.budget_seconds / 80)) {
      times.push_back(std::max(bench_.seconds(challenger), 1e-9));
      ratios.push_back(bench_.seconds(holder) / times.back());
    }
    return {middle_of(times), middle_of(ratios)};
  }

  void try_each(const Alternatives& step) {
    bool applies = false;
    for (const std::string& change : step) {
      const Recipe recipe = order_.forced.over(Recipe::parse(change).over(best_));
      if (!tried_.insert(bench_.applied(recipe)).second) continue;
      applies = true;
      if (bench_.now() - start_ > order_.budget_seconds) return skip(step, "out of time");
      report_.trials.push_back(judge(change, recipe));
    }
    if (!applies) skip(step, "does not apply");
  }

  void skip(const Alternatives& step, const char* why) {
    if (!is_first_round_) return;
    report_.trials.push_back({.change = step[0].substr(0, step[0].find('=')), .verdict = why});
  }

  Tuning::Trial judge(const std::string& change, const Recipe& recipe) {
    Tuning::Trial trial{.change = change, .verdict = bench_.fault_of(recipe)};
    if (!trial.verdict.empty()) return trial;
    Duel result{bench_.seconds(recipe)};
    if (result.seconds > hopeless_slowdown * report_.seconds) {
      result.speedup = bench_.seconds(best_) / result.seconds;
    }
    if (result.speedup == 0 || result.speedup * hopeless_slowdown > 1) result = duel(recipe, best_);
    trial.seconds = result.seconds;
    trial.speedup = result.speedup;
    trial.verdict = result.speedup > least_gain       ? "kept"
                    : result.speedup * least_gain < 1 ? "slower"
                                                      : "no gain";
    if (result.speedup > least_gain) {
      best_ = recipe;
      report_.seconds = result.seconds;
    }
    return trial;
  }

  // Among dozens of trials some win by luck, so the winner has to do it again.
  void confirm() {
    const Duel result = duel(best_, order_.forced);
    report_.seconds = result.seconds;
    report_.plain_seconds = result.seconds * result.speedup;
    if (result.speedup > least_gain) return;
    report_.trials.push_back({"all that were kept", result.seconds, result.speedup, "dropped"});
    report_.seconds = report_.plain_seconds;
    best_ = order_.forced;
  }

  TestBench& bench_;
  const SearchOrder& order_;
  Recipe best_;
  double start_;
  bool is_first_round_ = true;
  std::set<Recipe> tried_;
  Tuning report_;
};

}  // namespace

Tuning search(TestBench& bench, const SearchOrder& order) { return PassSearch(bench, order).run(); }

}  // namespace hetra::detail
