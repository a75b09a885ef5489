// The commands that turn a trace into another file.
#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fmt/core.h>

#include <filesystem>
#include <functional>
#include <iostream>

#include "commands.hpp"
#include "files.hpp"
#include "trace/export/export.hpp"
#include "trace/report/html_report.hpp"
#include "trace_file.hpp"

namespace hetra::cli {
namespace {

using TraceWriter = std::function<void(std::ostream&, const TraceFile&)>;

TraceWriter writer_for(const TraceOptions& options) {
  std::string format = options.format.value_or("");
  if (!options.format && options.output) {
    format = std::filesystem::path(*options.output).extension().string();
    format.erase(0, 1);
  }
  if (format == "dot" || format == "gv") {
    return [](std::ostream& out, const TraceFile& file) {
      write_dot(out, file.trace, file.analysis.critical_path);
    };
  }
  if (format == "csv") {
    return [](std::ostream& out, const TraceFile& file) { write_csv(out, file.trace); };
  }
  if (format == "paje") {
    return [](std::ostream& out, const TraceFile& file) { write_paje(out, file.trace); };
  }
  throw UsageError(options.format
                       ? fmt::format("--format: '{}' is not one of dot, csv, paje", format)
                       : "give --format dot, csv or paje, or an --output with such an extension");
}

Report converted(const Config& config, const std::string& input, const std::string& output,
                 TraceFile::Roofs roofs, const TraceWriter& write) {
  require_own_files({}, {input}, {{"--output", output}});
  const TraceFile file(config, input, roofs);
  replace_file(output, [&](std::ostream& out) { write(out, file); });
  Report report{file.headline(), {file.devices()}};
  report.tables.front().is_only_in_json = true;
  report.fields.push_back({"output", output});
  return report;
}

}  // namespace

Report trace_report(const Config& config, const TraceOptions& options) {
  std::filesystem::path beside = options.file;
  if (beside.extension() == ".gz") beside.replace_extension();
  beside.replace_extension(".html");
  return converted(config, options.file, options.output.value_or(beside.string()),
                   TraceFile::Roofs::to_draw, [&](std::ostream& out, const TraceFile& file) {
                     write_html_report(out, file.trace, file.analysis);
                   });
}

Report trace_export(const Config& config, const TraceOptions& options) {
  const TraceWriter write = writer_for(options);
  if (options.output)
    return converted(config, options.file, *options.output, TraceFile::Roofs::none, write);
  const TraceFile file(config, options.file, TraceFile::Roofs::none);
  write(std::cout, file);
  if (!std::cout.flush()) throw FileError("cannot write to the standard output");
  return {};
}

}  // namespace hetra::cli
