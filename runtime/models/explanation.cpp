#include "models/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hetra::detail {
namespace {

constexpr std::size_t most_explained = 24;

std::string duration(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3)
                          : fmt::format("{:.4g} s", seconds);
}

std::string line_for(const Family& family, const Account::Part& part, const DeviceInfo& device) {
  const std::string amount = family.account.is_split ? fmt::format("{:5.1f}%", 100 * part.share)
                                                     : fmt::format("{:6} of them", part.launches);
  std::string line = fmt::format("  {:9}{}", device.id(), amount);
  if (part.predicted) line += fmt::format("  predicted {:>8}", duration(*part.predicted));
  const bool took_part = family.account.is_split ? part.share > 0 : part.launches > 0;
  if (took_part) {
    line += fmt::format("  measured {:>8}", duration(part.measured.median_or(0)));
  } else if (part.predicted) {
    line += family.account.is_split ? " for all of it" : "";
  }
  return line + '\n';
}

std::string paragraph_for(const Family& family, std::span<const DeviceInfo> devices) {
  const Account& account = family.account;
  const char* noun = account.range.empty() ? "task" : "launch";
  const char* plural = family.launches == 1 ? "" : account.range.empty() ? "s" : "es";
  std::string text = fmt::format("{}: {} {}{}", account.name, family.launches, noun, plural);
  if (!account.range.empty()) text += " over " + account.range;
  if (account.is_split) text += ", the last in " + duration(account.last_seconds);
  text += '\n';
  for (std::size_t device = 0; device < devices.size(); ++device) {
    text += line_for(family, account.devices.at(device), devices[device]);
  }
  for (const auto& [reason, count] : account.reasons) {
    const std::string times = account.reasons.size() > 1 ? fmt::format(" ({} of them)", count) : "";
    text +=
        fmt::format("  why{}: {}\n", times, reason.empty() ? "the policy does not say" : reason);
  }
  // Less than that is as likely to be noise.
  if (const double ratio = family.model.unevenness();
      ratio > 3 &&
      std::ranges::none_of(account.devices, [](const auto& part) { return part.share > 0.999; })) {
    text +=
        fmt::format("  some parts of the range took about {:.0f} times as long as others\n", ratio);
  }
  return text;
}

}  // namespace

std::string explanation(std::vector<const Family*> families, std::span<const DeviceInfo> devices,
                        std::string_view chains) {
  std::erase_if(families, [](const Family* family) { return family->account.reasons.empty(); });
  std::ranges::stable_sort(families, std::greater{},
                           [](const Family* family) { return family->account.total_seconds; });
  std::string text = fmt::format("hetra: where the work ran{}\n",
                                 devices.front().simulated ? " (simulated times)" : "");
  if (families.empty() && chains.empty()) text += "No kernel ran, and no task with variants.\n";
  for (const Family* family :
       std::span(families).first(std::min(families.size(), most_explained))) {
    text += paragraph_for(*family, devices);
  }
  if (families.size() > most_explained) {
    text += fmt::format("and {} more, which took less time\n", families.size() - most_explained);
  }
  return text += chains;
}

}  // namespace hetra::detail
