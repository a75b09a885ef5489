// Exports, and the programs that have to read them.
#include "trace/export/export.hpp"

#include <cstdlib>
#include <sstream>

#include "support/catch.hpp"
#include "tools/trace/trace_text.hpp"

namespace hetra::test {
namespace {

// As JSON text.
const std::string awkward_name = R"(=a \"b\", <i>&amp; \\N # é\nz\\)";

std::string exported(const std::string& format, const std::string& name) {
  const trace::Trace read = varied_trace(name).phase(2, "overlapping", 1, 3).read();
  std::ostringstream out;
  if (format == "dot") write_dot(out, read, analyse(read).critical_path);
  if (format == "csv") write_csv(out, read);
  if (format == "paje") write_paje(out, read);
  return out.str();
}

// What the tool prints for that input, with its complaints.
std::string output_of(const std::string& tool, const std::string& flags, const std::string& input) {
  constexpr int skipped = 77;
  if (std::system(("command -v " + tool + " >/dev/null").c_str()) != 0) std::exit(skipped);
  const TemporaryDirectory folder;
  std::ofstream(folder.path() / "in") << input;
  const int status = std::system(
      fmt::format("cd '{}' && {} {} in >out 2>&1", folder.path().string(), tool, flags).c_str());
  std::ostringstream text;
  text << std::ifstream(folder.path() / "out").rdbuf();
  INFO(text.str());
  REQUIRE(status == 0);
  return text.str();
}

TEST_CASE("CSV has a row for each event, and no cell is a formula") {
  CHECK(exported("csv", "n") ==
        "kind,name,start,end,seconds,device,lane,task,status,range,from,bytes\r\n"
        "chunk,n,0.000020000,0.000030000,0.000010000,cuda:0,compute 2,1,ran,\"[0, 8)\",,\r\n"
        "task,n,0.000030000,0.000040000,0.000010000,cpu,worker 11,2,ran,,,\r\n"
        "transfer,n,0.000010000,0.000020000,0.000010000,cuda:0,copy 3,,,,cpu,1000\r\n"
        "compile,n,0.000000000,0.000010000,0.000010000,cuda:0,compiler 4,,,,,\r\n"
        "eviction,n,0.000035000,0.000035000,0.000000000,cuda:0,,,,,,1000\r\n"
        "stall,compilation,0.000000000,0.000010000,0.000010000,cuda:0,,1,ran,,,\r\n"
        "stall,data,0.000010000,0.000020000,0.000010000,cuda:0,,1,ran,,,\r\n"
        "wait,wait,0.000002000,0.000041000,0.000039000,,thread 1,,,,,\r\n"
        "phase,n,0.000000000,0.000002000,0.000002000,,,,,,,\r\n"
        "phase,overlapping,0.000001000,0.000003000,0.000002000,,,,,,,\r\n");
  CHECK_THAT(exported("csv", awkward_name),
             contains("task,\"'=a \"\"b\"\", <i>&amp; \\N # é\nz\\\",0.0"));
  for (const std::string start : {"+", "-", "@", "\\t", "\\r"}) {
    CHECK_THAT(exported("csv", start + "1"), contains("task,\"'"));
  }
}

TEST_CASE("DOT marks the critical path") {
  CHECK_THAT(exported("dot", "n"), contains("t1 [label=\"n\\n10 us\" color=") &&
                                       contains("t9 [shape=point]") && contains("t1 -> t9;") &&
                                       contains("t1 -> t2 [style=dotted color="));
}

TEST_CASE("Graphviz shows names as they are", "[.graphviz]") {
  CHECK_THAT(output_of("dot", "-Tsvg", exported("dot", awkward_name)),
             contains(R"(>=a &quot;b&quot;, &lt;i&gt;&amp;amp; \N # é\nz\</text>)") &&
                 !contains("Warning"));
}

TEST_CASE("pajeng reads states, events, variables and names", "[.pajeng]") {
  const std::string name = R"(=a ＂b＂, <i>&amp; \N # é\nz\)";
  CHECK_THAT(
      output_of("pj_dump", "", exported("paje", awkward_name)),
      contains("State, cpu worker 11, Task, 0.000030, 0.000040, 0.000010, 0.000000, " + name) &&
          contains("State, cuda:0 copy 3, Transfer, 0.000010, 0.000020") &&
          contains("Event, cuda:0, Eviction, 0.000035, " + name) &&
          contains("Variable, cuda:0, Memory, 0.000010") && contains("overlapping"));
  for (const std::string odd : {"", "#", "%", "0", "task", "l1"}) {
    CHECK_THAT(output_of("pj_dump", "", exported("paje", odd)),
               contains("0.000040, 0.000010, 0.000000, " + odd));
  }
}

}  // namespace
}  // namespace hetra::test
