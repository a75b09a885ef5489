#include "run_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "tunings.hpp"

namespace hetra::cli {
namespace {

// Nothing has been computed, so the figures about that are left out.
Report as_plan(const measure::Sample& typical, RankOfJob role, Report report) {
  constexpr std::array of_computing{"seconds",  "gflops",    "entries",
                                    "residual", "converged", "cause"};
  std::erase_if(report.fields, [&](const Field& field) {
    return std::ranges::find(of_computing, field.key) != of_computing.end();
  });
  const Record plan{{"rank", std::int64_t{role.rank}},
                    {"ranks", std::int64_t{role.ranks}},
                    {"plan_seconds", typical.seconds, seconds_field(typical.seconds).shown},
                    {"messages", static_cast<std::int64_t>(typical.messages.count)},
                    byte_field("message_bytes", typical.messages.bytes),
                    {"messages_received", static_cast<std::int64_t>(typical.received.count)},
                    {"sent_checksum", std::int64_t{typical.messages.checksum}, "", true},
                    {"received_checksum", std::int64_t{typical.received.checksum}, "", true}};
  report.fields.insert(report.fields.end(), plan.begin(), plan.end());
  return {std::move(report.fields)};
}

}  // namespace

Field seconds_field(double seconds) { return {"seconds", seconds, fmt::format("{:.4g}", seconds)}; }

Field gflops_field(double flops, double seconds) {
  const double gflops = flops > 0 ? 1e-9 * flops / seconds : 0;
  return {"gflops", gflops, fmt::format("{:.{}f}", gflops, gflops < 10 ? 3 : 1)};
}

std::optional<int> repetitions(const Runtime& runtime, std::optional<int> asked) {
  const Config& config = runtime.config();
  return config.tune || config.nested.starts_with("auto") ? asked.value_or(1) : asked;
}

Report with_devices(Runtime& runtime, std::span<const measure::Sample> samples, Report report,
                    const std::function<std::string_view(DeviceKind)>& format_on) {
  if (const auto role = runtime.config().as_rank)
    return as_plan(measure::typical(samples), *role, std::move(report));
  std::string own;
  for (const DeviceInfo& device : runtime.devices()) {
    own += fmt::format("{} {} {} {}\n", device.id(), name_of(device.kind),
                       format_on ? format_on(device.kind) : "-", device.name);
  }
  const measure::Sample typical = measure::typical(samples);
  const std::vector<double> shares = typical.shares();
  const bool is_alone = runtime.ranks() == 1;
  const bool is_any_measured = std::ranges::any_of(
      typical.parts, [](const measure::Part& part) { return part.joules.value().has_value(); });
  const std::string why_none = runtime.all_reduce(runtime.energy().why_no_joules, std::ranges::max);
  add_energy(report.fields, {typical.joules.value(), 0,
                             !why_none.empty() ? why_none : "the run is too short for a meter"});
  Table table{"devices"};
  for (std::int64_t rank = 0; const std::string& written : runtime.all_gather(own)) {
    std::istringstream lines(written);
    for (std::string id, kind, format, name;
         lines >> id >> kind >> format && std::getline(lines.ignore(), name);) {
      const std::size_t i = table.rows.size();
      Record& row = table.rows.emplace_back(
          Record{{"rank", rank, "", is_alone},
                 {"id", id},
                 {"kind", kind},
                 {"share", shares[i], fmt::format("{:.1f}%", 100 * shares[i])},
                 byte_field("bytes_received", typical.parts[i].bytes_received)});
      row.push_back(joules_field(typical.parts[i].joules.value()));
      row.back().is_only_in_json = !is_any_measured;
      if (format_on) row.push_back({"format", format});
      row.push_back({"name", name});
    }
    ++rank;
  }
  for (Field field : {Field{"ranks", std::int64_t{runtime.ranks()}},
                      Field{"messages", static_cast<std::int64_t>(typical.messages.count)},
                      byte_field("message_bytes", typical.messages.bytes)}) {
    field.is_only_in_json = is_alone;
    report.fields.push_back(std::move(field));
  }
  report.tables.push_back(std::move(table));
  return with_tunings(runtime, std::move(report));
}

}  // namespace hetra::cli
