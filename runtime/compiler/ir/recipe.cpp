#include "recipe.hpp"

#include <hetra/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "parsing.hpp"

namespace hetra::detail {
namespace {

struct PassName {
  std::string_view name;
  int off = 0;
  int on = 1;
  int most = 1;  // above 1, it takes a number
};

constexpr std::array<PassName, pass_count> pass_names{{{"group", 1, 256, 1024},
                                                       {"collapse"},
                                                       {"coalesce"},
                                                       {"vector", 1, 4, 16},
                                                       {"outputs", 1, 4, 16},
                                                       {"unroll", 1, 4, 16},
                                                       {"narrow"},
                                                       {"stage", 0, 16, 1024},
                                                       {"tree"},
                                                       {"nested"},
                                                       {"team", 1, 32, 32},
                                                       {"threshold", 0, 256, 1 << 30}}};

constexpr std::array<std::string_view, 7> nested_names{
    "in-place", "sub-group", "work-group", "by-length", "worklist", "warp-launch", "block-launch"};

int setting_in(Pass pass, std::string_view text) {
  const PassName& known = pass_names[static_cast<std::size_t>(pass)];
  if (text == "off") return known.off;
  if (pass == Pass::nested) {
    const auto* form = std::ranges::find(nested_names, text);
    if (form != nested_names.end()) return static_cast<int>(form - nested_names.begin());
    throw UsageError(fmt::format("'{}' is not a nested form; there are auto, {}", text,
                                 fmt::join(nested_names, ", ")));
  }
  if (text == "on") return known.on;
  if (known.most == 1) throw UsageError(fmt::format("{} is on or off, not '{}'", known.name, text));
  const bool is_any = pass == Pass::threshold;
  const int number = parse_number<int>(text).value_or(-1);
  if (number >= known.off && number <= known.most &&
      (is_any || std::popcount(static_cast<unsigned>(number)) <= 1)) {
    return number;
  }
  throw UsageError(fmt::format("{} is on, off or a {} up to {}, not '{}'", known.name,
                               is_any ? "whole number" : "power of two", known.most, text));
}

}  // namespace

Recipe Recipe::parse(std::string_view text) {
  Recipe recipe;
  for (const std::string_view item : split_at_commas(text)) {
    if (item.empty() || item == "nested=auto") continue;
    const std::string_view name = item.substr(0, item.find('='));
    const auto* known = std::ranges::find(pass_names, name, &PassName::name);
    if (known == pass_names.end()) {
      std::array<std::string_view, pass_count> names;
      std::ranges::transform(pass_names, names.begin(), &PassName::name);
      throw UsageError(
          fmt::format("'{}' is not a pass; there are {}", name, fmt::join(names, ", ")));
    }
    const auto pass = static_cast<Pass>(known - pass_names.begin());
    recipe.set(pass, setting_in(pass, name == item ? "on" : item.substr(name.size() + 1)));
  }
  return recipe;
}

Recipe Recipe::parse_nested(std::string_view text) {
  Recipe recipe;
  const std::string_view form = text.substr(0, text.find(':'));
  if (form != "auto" && !text.empty()) recipe.set(Pass::nested, setting_in(Pass::nested, form));
  if (form != text) {
    recipe.set(Pass::threshold, setting_in(Pass::threshold, text.substr(form.size() + 1)));
  }
  return recipe;
}

Recipe Recipe::over(const Recipe& others) const {
  Recipe both = others;
  for (std::size_t at = 0; at < pass_count; ++at) {
    if (settings_[at] != 0) both.settings_[at] = settings_[at];
  }
  return both;
}

Recipe Recipe::beyond(const Recipe& others) const {
  Recipe rest;
  for (std::size_t at = 0; at < pass_count; ++at) {
    if (settings_[at] != others.settings_[at]) rest.settings_[at] = settings_[at];
  }
  return rest;
}

std::string Recipe::text() const {
  std::vector<std::string> items;
  for (std::size_t at = 0; at < pass_count; ++at) {
    const auto pass = static_cast<Pass>(at);
    if (!has(pass)) continue;
    const int setting = (*this)[pass];
    const std::string shown = pass == Pass::nested      ? std::string(nested_names[setting])
                              : pass_names[at].most > 1 ? std::to_string(setting)
                              : setting == 0            ? "off"
                                                        : "on";
    items.push_back(fmt::format("{}={}", pass_names[at].name, shown));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

}  // namespace hetra::detail
