#include "trace/report/legend.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace hetra::trace::report {
namespace {

constexpr std::size_t colours = 8;

struct Family {
  std::string label;
  Time busy = 0;  // for each lane, so that a GPU weighs as much as the whole CPU
  std::vector<NameIndex> names;
};

std::string without_numbers(std::string_view name) {
  std::string pattern;
  bool in_number = false;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !in_number) pattern += is_digit ? '#' : letter;
    in_number = is_digit;
  }
  return pattern;
}

std::vector<Family> families(const Trace& trace, const Analysis& analysis) {
  std::vector<NameIndex> names;
  std::vector<Time> busy(trace.names.size(), -1);
  for (const KernelTime& kernel : analysis.kernels) {
    if (busy[kernel.name] < 0) names.push_back(kernel.name);
    busy[kernel.name] = std::max<Time>(busy[kernel.name], 0) +
                        kernel.busy / std::max(analysis.devices[kernel.device].lanes, 1);
  }

  std::vector<Family> result;
  std::unordered_map<std::string, std::size_t> places;
  for (const NameIndex name : names) {
    const std::string& text = trace.names[name];
    const auto [place, is_new] =
        places.try_emplace(names.size() > colours ? without_numbers(text) : text, result.size());
    if (is_new) result.emplace_back();
    Family& family = result[place->second];
    if (family.names.size() < 2) family.label = is_new ? text : place->first;
    family.busy += busy[name];
    family.names.push_back(name);
  }
  return result;
}

}  // namespace

Legend make_legend(const Trace& trace, const Analysis& analysis) {
  std::vector<Family> ranked = families(trace, analysis);
  std::ranges::stable_sort(ranked, std::greater{}, &Family::busy);
  ranked.resize(std::min(ranked.size(), colours));

  Legend legend{.styles = std::vector(trace.names.size(), Style::other_task)};
  for (const Family& family : ranked) {
    const auto style =
        static_cast<Style>(static_cast<std::size_t>(Style::first_entry) + legend.entries.size());
    for (const NameIndex name : family.names) legend.styles[name] = style;
    legend.entries.push_back(family.label);
  }
  return legend;
}

}  // namespace hetra::trace::report
