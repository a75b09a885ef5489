// A command throws UsageError or FileError for bad input, and anything else if its computation
// fails.
#pragma once

#include <hetra/config.hpp>
#include <hetra/dense/blocks.hpp>
#include <hetra/kernels/problem.hpp>
#include <hetra/sparse/solvers.hpp>

#include <optional>
#include <string>
#include <vector>

#include "report.hpp"

namespace hetra::cli {

struct SparseOptions {
  std::string matrix;
  std::optional<std::string> vector;  // x, or the right-hand side
  std::optional<std::string> output;
  std::string precision = "double";
  std::string format = "auto";
  std::optional<std::string> plot;
  sparse::Choice choice;
  std::optional<double> tolerance;
  std::optional<Index> max_iterations;
  std::optional<Index> source;
  std::optional<int> repeat;

  sparse::Formats formats() const {
    return format == "csr" ? sparse::Formats::csr : sparse::Formats::inspected;
  }
};

struct KernelOptions {
  std::string name;
  kernels::Options problem;
  std::optional<int> repeat;
  bool compare = false;
};

struct DenseOptions {
  std::string name;  // the command's
  dense::Routine routine = dense::Routine::cholesky;
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> output;
  std::optional<std::string> pivots;
  std::optional<std::string> tau;
  std::optional<std::string> plot;
  std::string block = "auto";
  std::string precision = "double";
  std::optional<int> repeat;
};

struct AmrOptions {
  std::string inputs;
  std::vector<std::string> overrides;
  std::optional<int> dimensions;
  std::optional<std::string> picture;
  std::optional<int> repeat;
  bool is_synchronous = false;
};

struct RooflineOptions {
  std::optional<std::string> plot;
  bool again = false;
};

struct TraceOptions {
  std::string file;
  std::optional<std::string> other;
  std::optional<std::string> output;
  std::optional<std::string> format;
};

Report bfs(const Config& config, const SparseOptions& options);
Report cg(const Config& config, const SparseOptions& options);
Report factorise(const Config& config, const DenseOptions& options);
Report info(const Config& config);
Report kernel(const Config& config, const KernelOptions& options);
Report models(const Config& config, bool clear);
Report roofline(const Config& config, const RooflineOptions& options);
Report run_amr(const Config& config, const AmrOptions& options);
Report solve(const Config& config, const SparseOptions& options);
Report spmv(const Config& config, const SparseOptions& options);

Report trace_summary(const Config& config, const TraceOptions& options);
Report trace_report(const Config& config, const TraceOptions& options);
// Without an output it writes to the standard output, and the report is empty.
Report trace_export(const Config& config, const TraceOptions& options);

}  // namespace hetra::cli
