#include <fmt/ostream.h>

#include <ostream>

#include "trace/activity.hpp"
#include "trace/export/export.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::string_view on_path_style = R"(color="#c0392b" penwidth=2.5)";

// In a quoted label Graphviz expands both escapes, such as \N, and entities, such as &lt;.
std::string dot_text(std::string_view name) {
  constexpr std::size_t longest_name = 1000;  // its scanner fails at 16 KiB
  std::string text;
  for (const char c : shortened(name, longest_name)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
    if (c == '&') text += "amp;";
  }
  return text;
}

class DotWriter {
 public:
  DotWriter(std::ostream& out, const Trace& trace, const CriticalPath& path)
      : out_(out),
        trace_(trace),
        activity_(trace),
        before_(trace.tasks.size(), none),
        is_critical_(trace.tasks.size()) {
    for (std::size_t i = 0; i < path.tasks.size(); ++i) {
      is_critical_[path.tasks[i]] = true;
      if (i > 0) before_[path.tasks[i]] = path.tasks[i - 1];
    }
  }

  void write() {
    out_ << "digraph tasks {\n  node [shape=box style=rounded fontname=Helvetica];\n";
    if (!trace_.platform.empty()) out_ << "  label=\"simulated times\";\n";
    for (TaskIndex task = 0; task < trace_.tasks.size(); ++task) write_node(task);
    for (TaskIndex task = 0; task < trace_.tasks.size(); ++task) write_edges_to(task);
    out_ << "}\n";
  }

 private:
  void write_node(TaskIndex index) {
    const Task& task = trace_.tasks[index];
    if (task.is_join()) return fmt::print(out_, "  t{} [shape=point];\n", task.id);
    const std::string detail =
        task.status == Status::ran
            ? duration_text(activity_.work[index])
            : std::string(status_names[static_cast<std::size_t>(task.status)]);
    fmt::print(out_, "  t{} [label=\"{}\\n{}\"{}{}];\n", task.id, dot_text(trace_.names[task.name]),
               detail, is_critical_[index] ? " " : "", is_critical_[index] ? on_path_style : "");
  }

  void write_edges_to(TaskIndex task) {
    bool has_critical_edge = before_[task] == none;
    const auto write_edge = [&](TaskIndex tail, std::string_view style) {
      const bool is_critical = tail == before_[task];
      has_critical_edge |= is_critical;
      fmt::print(out_, "  t{} -> t{}", trace_.tasks[tail].id, trace_.tasks[task].id);
      if (is_critical || !style.empty()) {
        fmt::print(out_, " [{}{}]", style, is_critical ? on_path_style : "");
      }
      out_ << ";\n";
    };
    for (const TaskIndex predecessor : trace_.predecessors(task)) write_edge(predecessor, "");
    if (const TaskIndex parent = trace_.tasks[task].parent; parent != none) {
      write_edge(parent, "style=dashed ");
    }
    // The path went through a wait, a join or the end of a parent.
    if (!has_critical_edge) write_edge(before_[task], "style=dotted ");
  }

  std::ostream& out_;
  const Trace& trace_;
  Activity activity_;
  std::vector<TaskIndex> before_;  // on the critical path
  std::vector<bool> is_critical_;
};

}  // namespace

void write_dot(std::ostream& out, const Trace& trace, const CriticalPath& path) {
  DotWriter(out, trace, path).write();
}

}  // namespace hetra::trace
