#include "trace/report/digest.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iterator>
#include <span>

#include "trace/report/blocks.hpp"

namespace hetra::trace::report {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_rows = 500;

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Row>
Json list(const std::vector<Row>& rows, auto describe) {
  Json result = Json::array();
  for (const Row& row : rows) result.push_back(describe(row));
  return result;
}

// With a name for each task, there are as many kernels as tasks.
template <class Row>
Json excerpt(const std::vector<Row>& rows, auto describe) {
  const std::span kept = std::span(rows).first(std::min(rows.size(), most_rows));
  return {{"count", rows.size()}, {"rows", list(std::vector(kept.begin(), kept.end()), describe)}};
}

Json devices_json(const Trace& trace, const Analysis& analysis) {
  Json result = Json::array();
  for (DeviceIndex i = 0; i < trace.devices.size(); ++i) {
    const Device& device = trace.devices[i];
    const DeviceTime& time = analysis.devices[i];
    result.push_back({{"id", device.id},
                      {"name", device.name},
                      {"lanes", time.lanes},
                      {"busy", time.busy},
                      {"idle", time.idle}});
    if (const auto& roof = device.roof) {
      result.back()["roof"] = {
          {"flops", roof->flops}, {"singleFlops", roof->single_flops}, {"bytes", roof->bytes}};
    }
  }
  return result;
}

Json tables_json(const Trace& trace, const Analysis& analysis, const Legend& legend) {
  const auto kernel = [&](const KernelTime& row) -> Json {
    return {{"name", trace.names[row.name]},
            {"style", legend.styles[row.name]},
            {"device", row.device},
            {"tasks", row.tasks},
            {"busy", row.busy},
            {"declaredBusy", row.declared_busy},
            {"flops", row.flops},
            {"bytes", row.bytes},
            {"single", row.single}};
  };
  const auto link = [](const LinkTime& row) -> Json {
    return {{"from", row.from},
            {"to", row.to},
            {"copies", row.copies},
            {"bytes", row.bytes},
            {"hiddenBytes", row.hidden_bytes},
            {"busy", row.busy}};
  };
  const auto phase = [&](const PhaseTime& row) -> Json {
    return {{"name", trace.names[row.name]},
            {"count", row.count},
            {"tasks", row.tasks},
            {"elapsed", row.elapsed},
            {"busy", row.busy}};
  };
  std::vector<KernelTime> declared;
  std::ranges::copy_if(analysis.kernels, std::back_inserter(declared),
                       [](const KernelTime& row) { return row.flops > 0 || row.bytes > 0; });
  return {{"kernels", excerpt(analysis.kernels, kernel)},
          {"declared", excerpt(declared, kernel)},
          {"links", excerpt(analysis.links, link)},
          {"phases", excerpt(analysis.phases, phase)}};
}

}  // namespace

std::string digest_json(const Trace& trace, const Analysis& analysis, const Legend& legend,
                        const std::vector<Track>& tracks, const Splits& splits) {
  const auto bound = [](const Bound& row) -> Json {
    return {{"kind", row.kind}, {"of", row.of}, {"time", row.time}};
  };
  const auto finding = [](const Finding& row) -> Json {
    return {{"atStake", row.at_stake}, {"what", row.what}, {"advice", row.advice}};
  };
  const auto track = [](const Track& row) -> Json {
    return {{"kind", row.kind},
            {"label", row.label},
            {"device", page_index(row.device)},
            {"count", row.marks.size()}};
  };
  const auto split_name = [&](const Split& row) { return trace.names[row.name]; };

  Json digest{
      {"program", trace.program},
      {"scheduler", trace.scheduler},
      {"split", trace.split},
      {"platform", trace.platform},
      {"isCutOff", trace.is_cut_off},
      {"cpu", trace.cpu},
      {"devices", devices_json(trace, analysis)},
      {"start", analysis.run.start},
      {"end", analysis.run.end},
      {"tasks", analysis.tasks},
      {"criticalPath", analysis.critical_path.length},
      {"causes", std::vector(cause_names.begin(), cause_names.end() - (trace.ranks > 1 ? 0 : 1))},
      {"bounds", list(analysis.bounds, bound)},
      {"findings", list(analysis.findings, finding)},
      {"legend", legend.entries},
      {"tracks", list(tracks, track)},
      {"splits", {{"count", splits.count}, {"rows", list(splits.busiest, split_name)}}}};
  const Energy energy = trace.energy();
  digest["whyNoJoules"] = energy.why_no_joules;
  digest["joules"] = energy.joules.value_or(0);
  digest.update(tables_json(trace, analysis, legend));
  return dump(digest);
}

std::string strings_json(const std::vector<std::string>& strings) { return dump(strings); }

}  // namespace hetra::trace::report
