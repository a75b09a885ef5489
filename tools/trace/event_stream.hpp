// Cuts a file of Chrome trace events into its pieces, holding one at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "trace/json_value.hpp"

namespace hetra::trace {

// They may throw BadValue, which becomes a FileError with the file and line.
struct EventHandlers {
  std::function<void(JsonValue)> header;
  std::function<void(JsonValue, std::uint64_t line)> event;
};

enum class Ending : std::uint8_t { whole, cut_off, without_events };

// Throws FileError if the file is unreadable, empty, or neither JSON nor the beginning of it.
Ending stream_events(const std::filesystem::path& file, const EventHandlers& handlers);

[[noreturn]] void fail_at(const std::filesystem::path& file, std::uint64_t line,
                          std::string_view cause);

}  // namespace hetra::trace
