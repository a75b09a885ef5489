// Figures and names as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/trace.hpp"

namespace hetra::trace {

std::string duration_text(Time time);         // 1.25 ms
std::string bytes_text(std::uint64_t bytes);  // 1.5 GiB
std::string exact_seconds(Time time);         // 0.001250000
std::string percent_text(double part);
std::string count_text(std::int64_t count, std::string_view noun);  // 1 task, 2 tasks

// Control characters, which could break a line or drive a terminal, become escapes such as \n.
std::string printable(std::string_view text);
// Printable, and cut to that many characters.
std::string shortened(std::string_view name, std::size_t most);
std::string in_quotes(std::string_view name);

std::string link_name(const Trace& trace, DeviceIndex from, DeviceIndex to);

// 0 of nothing.
inline double part_of(Time part, Time whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}
inline Time scaled(Time time, double factor) {
  return static_cast<Time>(static_cast<double>(time) * factor);
}
inline double in_seconds(Time time) { return static_cast<double>(time) / 1e9; }

}  // namespace hetra::trace
