#include <hetra/error.hpp>

#include "trace/event_stream.hpp"
#include "trace/trace_builder.hpp"

namespace hetra::trace {
namespace {

bool is_hetras(JsonValue header) {
  if (header.type() != JsonType::object) return false;
  const auto format = header.find("format");
  return format && format->type() == JsonType::text && format->text() == "hetra-trace";
}

}  // namespace

Trace read_trace(const std::filesystem::path& file) {
  const std::string foreign =
      file.string() +
      ": this is not a Hetra trace, which has the format 'hetra-trace' in otherData";
  TraceBuilder builder;
  bool has_header = false;
  // Before the header, a bad event may only mean another format or version, which says more.
  std::optional<std::pair<std::uint64_t, std::string>> complaint;

  const auto on_header = [&](JsonValue header) {
    if (!is_hetras(header)) throw FileError(foreign);
    builder.set_header(header);
    has_header = true;
    if (complaint) fail_at(file, complaint->first, complaint->second);
  };
  const auto on_event = [&](JsonValue event, std::uint64_t line) {
    try {
      if (!complaint) builder.add_event(event, line);
    } catch (const BadValue& error) {
      if (has_header) throw;
      complaint = {line, error.what()};
    }
  };
  const Ending ending = stream_events(file, {on_header, on_event});

  if (!has_header && ending == Ending::cut_off) {
    throw FileError(file.string() + ": the file ends before the header of a Hetra trace");
  }
  if (!has_header) throw FileError(foreign);
  if (ending == Ending::without_events)
    throw FileError(file.string() + ": 'traceEvents' is missing");
  Trace trace = std::move(builder).finish(file);
  trace.is_cut_off = ending == Ending::cut_off;
  return trace;
}

}  // namespace hetra::trace
