// The commands that turn a trace into another file.
#include <hetra/error.hpp>
#include <hetra/file.hpp>
#include <hetra/roofline.hpp>
#include <hetra/runtime.hpp>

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

using TraceWriter = std::function<void(std::ostream&, TraceFile&)>;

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
                 const TraceWriter& write) {
  require_own_files({}, {input}, {{"--output", output}});
  TraceFile file(config, input);
  replace_file(output, [&](std::ostream& out) { write(out, file); });
  Report report{file.headline(), {file.devices()}};
  report.tables.front().is_only_in_json = true;
  report.fields.push_back({"output", output});
  return report;
}

// Empty unless this machine has such a device.
std::optional<trace::Roof> roof_here(const Config& config, const trace::Device& device, int cpus) {
  try {
    const Runtime runtime({.devices = device.id,
                           .cpus = cpus,
                           .cache_dir = config.cache_dir,
                           .alone = true,
                           .on_warning = config.on_warning});
    const DeviceInfo here = runtime.devices().front();
    if (here.name != device.name || here.compute_units != device.units) return std::nullopt;
    const Roofline roof = rooflines(runtime).front();
    return trace::Roof{roof.flops, roof.single_flops, roof.bytes};
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

// Recording measures no roofs, since that would disturb the run.
void add_roofs(const Config& config, trace::Trace& trace) {
  if (!trace.platform.empty()) return;
  for (trace::DeviceIndex index = 0; index < trace.devices.size(); ++index) {
    trace::Device& device = trace.devices[index];
    const auto is_drawn = [&](const trace::Part& part) {
      return part.device == index && part.flops > 0 && part.bytes > 0;
    };
    if (device.roof || std::ranges::none_of(trace.parts, is_drawn)) continue;
    device.roof = roof_here(config, device, trace.devices[trace.cpu].units);
  }
}

}  // namespace

Report trace_report(const Config& config, const TraceOptions& options) {
  std::filesystem::path beside = options.file;
  if (beside.extension() == ".gz") beside.replace_extension();
  beside.replace_extension(".html");
  return converted(config, options.file, options.output.value_or(beside.string()),
                   [&](std::ostream& out, TraceFile& file) {
                     add_roofs(config, file.trace);
                     write_html_report(out, file.trace, file.analysis);
                   });
}

Report trace_export(const Config& config, const TraceOptions& options) {
  const TraceWriter write = writer_for(options);
  if (options.output) return converted(config, options.file, *options.output, write);
  TraceFile file(config, options.file);
  write(std::cout, file);
  if (!std::cout.flush()) throw FileError("cannot write to the standard output");
  return {};
}

}  // namespace hetra::cli
