#include <fmt/ostream.h>

#include <algorithm>
#include <ostream>

#include "trace/export/export.hpp"
#include "trace/phase_rows.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

// The events, numbered from 0, each with its fields.
const std::vector<std::vector<std::string_view>> paje_events{
    {"DefineContainerType", "Alias string", "Type string", "Name string"},
    {"DefineStateType", "Alias string", "Type string", "Name string"},
    {"DefineEventType", "Alias string", "Type string", "Name string"},
    {"DefineVariableType", "Alias string", "Type string", "Name string", "Color color"},
    {"CreateContainer", "Time date", "Alias string", "Type string", "Container string",
     "Name string"},
    {"DestroyContainer", "Time date", "Type string", "Name string"},
    {"PushState", "Time date", "Type string", "Container string", "Value string"},
    {"PopState", "Time date", "Type string", "Container string"},
    {"NewEvent", "Time date", "Type string", "Container string", "Value string"},
    {"SetVariable", "Time date", "Type string", "Container string", "Value double"}};

constexpr std::string_view paje_types = R"(0 P 0 Program
0 D P Device
0 L D Lane
0 T P Thread
0 H P Phases
1 task L Task
1 copy L Transfer
1 compile L Compilation
1 wait T Wait
1 phase H Phase
2 eviction D Eviction
3 ready P "Ready tasks" "0.2 0.4 0.8"
3 memory D Memory "0.8 0.4 0.2"
)";

// The format has no escapes, so a double quote becomes the full-width one.
std::string paje_text(std::string_view name) {
  std::string text = "\"";
  for (const char c : printable(name)) c == '"' ? text += "\uFF02" : text += c;
  return text + (name.empty() ? " \"" : "\"");
}

class PajeWriter {
 public:
  PajeWriter(std::ostream& out, const Trace& trace) : out_(out), trace_(trace) {}

  void write() {
    gather();
    write_definitions();
    // The format wants events in order of time, and a state ends before the next begins.
    std::ranges::stable_sort(lines_, {}, &Line::time);
    for (const Line& line : lines_) write_line(line);
    const std::string end = exact_seconds(lines_.empty() ? 0 : lines_.back().time);
    fmt::print(out_, "5 {} P p\n", end);
  }

 private:
  enum class Event : std::uint8_t { push = 6, pop, instant, variable };

  struct Line {
    Time time;
    const char* type;
    std::string_view text;
    double value;
    std::uint32_t container;
    char container_kind;
    Event event;
  };

  // States of one container do not overlap.
  void add_state(const char* type, char kind, std::uint32_t container, Interval time,
                 std::string_view name) {
    std::vector<Time>& ends = kind == 'h' ? phase_ends_ : lane_ends_;
    time.start = std::max(time.start, ends[container]);
    ends[container] = std::max(time.start, time.end);
    lines_.push_back({time.start, type, name, 0, container, kind, Event::push});
    lines_.push_back({ends[container], type, {}, 0, container, kind, Event::pop});
  }

  void gather() {
    const std::vector<std::string>& names = trace_.names;
    lane_ends_.resize(trace_.lanes.size());
    for (const Slice& slice : trace_.slices) {
      add_state("task", 'l', slice.lane, slice.time, names[trace_.tasks[slice.task].name]);
    }
    for (const Transfer& copy : trace_.transfers) {
      add_state("copy", 'l', copy.lane, copy.time, names[copy.name]);
    }
    for (const Compilation& work : trace_.compilations) {
      add_state("compile", 'l', work.lane, work.time, names[work.name]);
    }
    for (const Wait& wait : trace_.waits) {
      if (wait.thread == none) continue;
      add_state("wait", 'l', wait.thread, wait.time,
                wait_names[static_cast<std::size_t>(wait.kind)]);
    }
    // Phases need not nest, so those that overlap get containers of their own.
    for (std::size_t i = 0; const std::uint32_t row : phase_rows(trace_)) {
      if (row == phase_ends_.size()) phase_ends_.push_back(0);
      const Phase& phase = trace_.phases[i++];
      add_state("phase", 'h', row, phase.time, names[phase.name]);
    }
    for (const Eviction& eviction : trace_.evictions) {
      lines_.push_back({eviction.time, "eviction", names[eviction.name], 0, eviction.device, 'd',
                        Event::instant});
    }
    for (const Sample& sample : trace_.ready_tasks) {
      lines_.push_back({sample.time, "ready", {}, sample.value, none, 'p', Event::variable});
    }
    for (DeviceIndex device = 0; device < trace_.memory.size(); ++device) {
      for (const Sample& sample : trace_.memory[device]) {
        lines_.push_back({sample.time, "memory", {}, sample.value, device, 'd', Event::variable});
      }
    }
  }

  void write_definitions() {
    for (std::size_t number = 0; number < paje_events.size(); ++number) {
      const auto& words = paje_events[number];
      fmt::print(out_, "%EventDef Paje{} {}\n", words.front(), number);
      for (std::size_t i = 1; i < words.size(); ++i) fmt::print(out_, "% {}\n", words[i]);
      out_ << "%EndEventDef\n";
    }
    out_ << paje_types;
    const std::string program = trace_.program.empty() ? "program" : trace_.program;
    fmt::print(out_, "4 0 p P 0 {}\n",
               paje_text(trace_.platform.empty() ? program : program + " (simulated)"));
    for (std::size_t i = 0; i < trace_.devices.size(); ++i) {
      fmt::print(out_, "4 0 d{} D p {}\n", i, paje_text(trace_.devices[i].id));
    }
    for (std::size_t i = 0; i < trace_.lanes.size(); ++i) {
      const Lane& lane = trace_.lanes[i];
      if (lane.device == none) {
        fmt::print(out_, "4 0 l{} T p {}\n", i, paje_text(lane.name));
      } else {
        fmt::print(out_, "4 0 l{} L d{} {}\n", i, lane.device,
                   paje_text(trace_.devices[lane.device].id + " " + lane.name));
      }
    }
    for (std::size_t i = 0; i < phase_ends_.size(); ++i) {
      fmt::print(out_, "4 0 h{0} H p \"phases {0}\"\n", i);
    }
  }

  void write_line(const Line& line) {
    fmt::print(out_, "{} {} {} {}", static_cast<int>(line.event), exact_seconds(line.time),
               line.type, line.container_kind);
    if (line.container != none) out_ << line.container;
    if (line.event == Event::variable) {
      fmt::print(out_, " {}", line.value);
    } else if (line.event != Event::pop) {
      out_ << ' ' << paje_text(line.text);
    }
    out_ << '\n';
  }

  std::ostream& out_;
  const Trace& trace_;
  std::vector<Line> lines_;
  std::vector<Time> lane_ends_;
  std::vector<Time> phase_ends_;
};

}  // namespace

void write_paje(std::ostream& out, const Trace& trace) { PajeWriter(out, trace).write(); }

}  // namespace hetra::trace
