// Self-checking problems for comparing devices and policies: docs/benchmark-kernels.md.
#pragma once

#include <hetra/box.hpp>
#include <hetra/hints.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace hetra {
class Runtime;
}

namespace hetra::kernels {

struct ProblemInfo {
  std::string_view name;
  Index default_size = 0;
  Index default_block = 0;  // 0 unless it is a graph of tasks on tiles

  bool is_graph() const { return default_block > 0; }
};

struct Options {
  std::optional<Index> size;
  std::optional<Index> block;
  bool wrapped = false;  // the data is in the program's memory, which every wait() hands back
};

// Its runtime must outlive it. Every repetition leaves the same result.
class Problem {
 public:
  virtual ~Problem() = default;

  // Submits a repetition.
  void repeat() {
    for (int i = 0; i < launches(); ++i) launch();
  }
  // Submits the next launch of a repetition. A whole graph counts as one launch.
  virtual void launch() = 0;
  virtual int launches() const { return 1; }
  // What one launch declares.
  virtual Cost launch_cost() const = 0;
  // Restores input that the last launch overwrote. launch() does so too: this is for those who
  // time it.
  virtual void restore() {}

  // A copy of the output, which a dry run does not have.
  virtual std::vector<double> result() const = 0;
  // Throws Error unless `result` is what a sequential reference gives for the launches so far.
  virtual void check(std::span<const double> result) const = 0;
};

std::span<const ProblemInfo> problems();

// These throw UsageError, which says what is valid. The data is ready when make_problem returns.
const ProblemInfo& problem_named(std::string_view name);
std::unique_ptr<Problem> make_problem(Runtime& runtime, std::string_view name,
                                      const Options& options = {});

// The sum of the magnitudes, weighted by position.
double checksum(std::span<const double> result);

}  // namespace hetra::kernels
