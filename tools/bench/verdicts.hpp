// For benchmarks that print each figure beside a target.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace hetra::bench {

// Each call gives the figure as text, with a `!` if it misses its target.
class Verdicts {
 public:
  std::string at_most(double figure, double target, int decimals = 3) {
    return noted(figure, figure <= target, decimals);
  }
  std::string at_least(double figure, double target) { return noted(figure, figure >= target, 3); }

  void print_summary() const {
    fmt::print("\n{} of {} figures miss their targets (marked !)\n", missed_, count_);
  }

 private:
  std::string noted(double figure, bool met, int decimals) {
    ++count_;
    missed_ += met ? 0 : 1;
    return fmt::format("{:.{}f}{}", figure, decimals, met ? ' ' : '!');
  }

  int count_ = 0;
  int missed_ = 0;
};

// The whole of main(). A missed target is a finding and not a failure.
inline int judge(int argc, char** argv, void (*run)(const std::vector<std::string>&, Verdicts&)) {
  try {
    Verdicts verdicts;
    run({argv + 1, argv + argc}, verdicts);
    verdicts.print_summary();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace hetra::bench
