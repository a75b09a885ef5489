// Writes small traces by hand. Times are microseconds.
#pragma once

#include <fmt/core.h>

#include <fstream>
#include <string>

#include "support/temporary_directory.hpp"
#include "trace/analysis.hpp"

namespace hetra::test {

inline constexpr trace::Time us = 1000;

inline trace::Trace trace_in(const std::string& text) {
  const TemporaryDirectory folder;
  std::ofstream(folder.path() / "t.json", std::ios::binary) << text;
  return trace::read_trace(folder.path() / "t.json");
}

// Device 0 is the CPU, and device 1 a GPU.
class TraceText {
 public:
  // The lanes. Worker n is `worker + n`.
  static constexpr int thread = 1, gpu = 2, copier = 3, compiler = 4, worker = 10;

  explicit TraceText(int workers = 2)
      : header_(fmt::format(R"("otherData":{{"format":"hetra-trace","version":1,"window":2,)"
                            R"("split":"static","devices":[{{"id":"cpu","name":"C","units":{}}},)"
                            R"({{"id":"cuda:0","name":"G","units":8}}]}})",
                            workers)) {
    lane(thread, "thread", 0).lane(gpu, "compute", 1);
    lane(copier, "copy", 1).lane(compiler, "compiler", 1);
    for (int i = 0; i < workers; ++i) lane(worker + i, "worker", 0);
  }

  TraceText& event(const std::string& json) {
    events_ += (events_.empty() ? "\n" : ",\n") + json;
    return *this;
  }
  TraceText& lane(int tid, const std::string& role, int device) {
    return event(fmt::format(R"({{"ph":"M","name":"thread_name","tid":{0},)"
                             R"("args":{{"name":"{1} {0}","role":"{1}","device":{2}}}}})",
                             tid, role, device));
  }
  TraceText& span(const std::string& category, const std::string& name, int tid, double start,
                  double end, const std::string& args = "") {
    return event(fmt::format(
        R"({{"ph":"X","cat":"{}","name":"{}","tid":{},"ts":{},"dur":{},"args":{{{}}}}})", category,
        name, tid, start, end - start, args));
  }
  TraceText& instant(const std::string& category, const std::string& name, double time,
                     const std::string& args) {
    return event(fmt::format(R"({{"ph":"i","cat":"{}","name":"{}","tid":1,"ts":{},"args":{{{}}}}})",
                             category, name, time, args));
  }

  // `more` continues the description, as in `,"after":[1]`.
  TraceText& task(int id, const std::string& name, int on_worker, double submitted, double start,
                  double end, const std::string& more = "") {
    return span("task", name, worker + on_worker, start, end,
                fmt::format(R"("id":{},"submitted":{}{})", id, submitted, more));
  }
  TraceText& submit(int id, const std::string& name, double submitted, double ended,
                    const std::string& more = "") {
    return instant(
        "submit", name, submitted,
        fmt::format(R"("id":{},"submitted":{},"ended":{}{})", id, submitted, ended, more));
  }
  TraceText& chunk(int id, const std::string& name, int tid, double start, double end) {
    return span("chunk", name, tid, start, end, fmt::format(R"x("id":{},"range":"[0, 8)")x", id));
  }
  TraceText& wait(double start, double end, const std::string& kind = "wait",
                  const std::string& args = "") {
    return span("wait", kind, thread, start, end, args);
  }
  TraceText& stall(int id, const std::string& kind, int device, double start, double end) {
    return instant("stall", kind, end,
                   fmt::format(R"("id":{},"device":{},"since":{})", id, device, start));
  }
  TraceText& copy(const std::string& name, int from, int to, double start, double end) {
    return span(
        "transfer", name, copier, start, end,
        fmt::format(R"("from":{},"to":{},"bytes":1000,"buffer":1,"buffer_bytes":1000)", from, to));
  }
  TraceText& phase(int id, const std::string& name, double start, double end) {
    constexpr auto form = R"({{"ph":"{}","cat":"phase","name":"{}","id":{},"ts":{}}})";
    return event(fmt::format(form, 'b', name, id, start))
        .event(fmt::format(form, 'e', name, id, end));
  }

  std::string text() const { return "{" + header_ + ",\"traceEvents\":[" + events_ + "\n]}"; }
  std::string header_last() const { return "{\"traceEvents\":[" + events_ + "]," + header_ + "}"; }
  trace::Trace read() const { return trace_in(text()); }
  trace::Analysis analysed() const { return trace::analyse(read()); }

 private:
  std::string header_;
  std::string events_;
};

// Has every kind of event. `name` is JSON text, and names a task, a kernel, a buffer and a phase.
inline TraceText varied_trace(const std::string& name = "n") {
  TraceText trace;
  trace.task(2, name, 1, 1, 30, 40, R"(,"ready":30,"after":[9])")
      .instant("join", "join", 0, R"("id":9,"after":[1])")
      .chunk(1, name, TraceText::gpu, 20, 30)
      .submit(1, name, 0, 30, R"(,"devices":[1],"parts":[{"device":1,"work":8,"flops":5e3}])")
      .span("compile", name, TraceText::compiler, 0, 10)
      .stall(1, "compilation", 1, 0, 10)
      .copy(name, 0, 1, 10, 20)
      .stall(1, "data", 1, 10, 20)
      .instant("eviction", name, 35, R"("device":1,"bytes":1000,"buffer":1)")
      .event(R"({"ph":"C","cat":"counter","name":"memory","pid":3,"ts":10,"args":{"bytes":1000}})")
      .event(R"({"ph":"C","cat":"counter","name":"ready tasks","pid":1,"ts":0,"args":{"tasks":1}})")
      .phase(1, name, 0, 2)
      .wait(2, 41);
  return trace;
}

}  // namespace hetra::test
