#include "device_list.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "parsing.hpp"

namespace hetra::detail {
namespace {

DeviceName parse_device_name(std::string_view text) {
  const std::size_t colon = text.find(':');
  for (const DeviceKind kind : {DeviceKind::cpu, DeviceKind::opencl, DeviceKind::cuda}) {
    if (text.substr(0, colon) != name_of(kind)) continue;
    if (colon == std::string_view::npos) return {kind, std::nullopt};
    const auto index = parse_number<int>(text.substr(colon + 1));
    if (index && *index >= 0) return {kind, index};
  }
  throw UsageError(
      fmt::format("'{}' is not a device: give auto, or a list of cpu, opencl, "
                  "opencl:N, cuda and cuda:N",
                  text));
}

}  // namespace

std::vector<DeviceName> parse_device_list(std::string_view list) {
  std::vector<DeviceName> names;
  if (list == "auto") return names;
  for (const std::string_view item : split_at_commas(list)) {
    const DeviceName name = parse_device_name(item);
    const auto repeats = [&](const DeviceName& other) {
      return other.kind == name.kind && (!other.index || !name.index || other.index == name.index);
    };
    if (std::ranges::any_of(names, repeats)) {
      throw UsageError(fmt::format("the devices '{}' name {} twice", list, item));
    }
    names.push_back(name);
  }
  return names;
}

}  // namespace hetra::detail
