#include "trace/text.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

namespace hetra::trace {

std::string duration_text(Time time) {
  const auto nanoseconds = static_cast<double>(time);
  const Time size = std::abs(time);
  if (size == 0) return "0";
  if (size < 1000) return fmt::format("{} ns", time);
  if (size < 999'500) return fmt::format("{:.3g} us", nanoseconds / 1e3);
  if (size < 999'500'000) return fmt::format("{:.3g} ms", nanoseconds / 1e6);
  if (size < 999'500'000'000) return fmt::format("{:.3g} s", nanoseconds / 1e9);
  return fmt::format("{:.0f} s", nanoseconds / 1e9);
}

std::string exact_seconds(Time time) {
  constexpr Time second = 1'000'000'000;
  return fmt::format("{}.{:09}", time / second, time % second);
}

std::string bytes_text(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, units[unit]);
}

std::string percent_text(double part) { return fmt::format("{:.1f}%", 100 * part); }

std::string count_text(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == '\n' || byte == '\t' || byte == '\r') {
      shown += byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r";
    } else if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F
      shown += fmt::format("\\x{:02x}", next);
      ++i;
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string shortened(std::string_view name, std::size_t most) {
  std::size_t characters = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool starts_character = (static_cast<unsigned char>(name[i]) & 0xc0) != 0x80;
    if (starts_character && ++characters > most) return printable(name.substr(0, i)) + "...";
  }
  return printable(name);
}

std::string in_quotes(std::string_view name) { return "'" + shortened(name, 80) + "'"; }

std::string link_name(const Trace& trace, DeviceIndex from, DeviceIndex to) {
  return trace.devices[from].id + " to " + trace.devices[to].id;
}

}  // namespace hetra::trace
