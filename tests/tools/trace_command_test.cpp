// `hetra trace`, as a user runs it.
#include "tools/outputs.hpp"
#include "tools/trace/trace_text.hpp"

namespace hetra::test {
namespace {

TEST_CASE("a recorded run is summarised, reported and exported") {
  const Folder folder;
  const Json run =
      json_of(folder.hetra("spmv stencil5:100 --simulate laptop --trace t.json --json"));
  const Json summary = json_of(folder.hetra("trace summary t.json --json"));
  CHECK(summary.at("simulated") == true);
  CHECK(summary.at("cut_off") == false);
  CHECK(number(summary, "critical_path") > 0);
  CHECK(number(summary, "critical_path") <= number(summary, "makespan"));
  CHECK(number(summary, "seconds") == number(summary, "makespan"));
  CHECK(near(total_share(summary), 1));
  CHECK(text(summary.at("devices").at(1), "kind") == text(run.at("devices").at(1), "kind"));

  for (const std::string command : {"report t.json", "export t.json --output t.csv"}) {
    const Json written = json_of(folder.hetra("trace " + command + " --json"));
    CHECK(written.at("makespan") == summary.at("makespan"));
    CHECK(written.at("critical_path") == summary.at("critical_path"));
  }
  CHECK_THAT(folder.read("t.html"), contains("<html"));
  CHECK(folder.hetra("trace export t.json --format csv").out == folder.read("t.csv"));
}

TEST_CASE("a trace replaces no input, and a comparison records one run") {
  const Folder folder;
  const std::string matrix = "%%MatrixMarket matrix array real general\n1 1\n2\n";
  folder.write("a.mtx", matrix);
  check_failure(folder.hetra("spmv a.mtx --trace ./a.mtx"), 2, "--trace: ./a.mtx is also");
  check_failure(folder.hetra("spmv a.mtx --output y --trace y"), 2, "--trace: y is also");
  CHECK(folder.read("a.mtx") == matrix);
  CHECK(folder.hetra("kernel saxpy --size 999 --simulate laptop --compare --trace t").err.empty());
  CHECK(folder.names() == std::set<std::string>{"a.mtx", "t"});
}

TEST_CASE("a summary's tables are aligned, cut, and free of control characters") {
  const Folder folder;
  TraceText trace;
  trace.task(1, "größe", 0, 0, 0, 900).task(2, R"(a\u001b[2J\nb)", 1, 0, 0, 800);
  for (int id = 3; id <= 20; ++id) trace.task(id, std::to_string(id), 1, 0, 800 + id, 801 + id);
  folder.write("t.json", trace.text());
  const std::string out = folder.hetra("trace summary t.json").out;
  CHECK_THAT(out, contains("\ngröße        cpu ") && contains("\na\\x1b[2J\\nb  cpu ") &&
                      contains("... and 5 more\n") && !contains("\x1b"));
  CHECK(out.rfind(":\n") == out.find("findings:\n") + 8);
  const Json kernels = json_of(folder.hetra("trace summary t.json --json")).at("kernels");
  CHECK(kernels.size() == 20);
  CHECK(text(kernels.at(1), "name") == "a\x1b[2J\nb");
}

TEST_CASE("two traces are compared, the largest change first") {
  const Folder folder;
  folder.write("a.json", TraceText().task(1, "x", 0, 0, 0, 90).task(2, "y", 1, 0, 0, 10).text());
  folder.write("b.json", TraceText().task(1, "x", 0, 0, 0, 30).task(2, "z", 1, 0, 0, 30).text());
  const Json report = json_of(folder.hetra("trace summary a.json b.json --json"));
  CHECK(near(number(report, "makespan"), 90e-6));
  CHECK(near(number(report, "other_makespan"), 30e-6));
  std::string order;
  for (const Json& kernel : report.at("kernel_changes")) order += text(kernel, "name");
  CHECK(order == "xzy");
  CHECK_THAT(folder.hetra("trace summary a.json b.json").out, contains("-60 us (-66.7%)") &&
                                                                  contains("(gone) A serial") &&
                                                                  contains("(new) No one"));
}

TEST_CASE("a trace that is cut off gives one warning") {
  const Folder folder;
  const std::string whole = varied_trace().text();
  folder.write("t.json", whole.substr(0, whole.size() - 40));
  const Ran ran = folder.hetra("trace summary t.json --json");
  CHECK(ran.status == 0);
  CHECK(ran.err ==
        "hetra: warning: t.json is cut off; it was read as far as it goes, which is 2 tasks\n");
  CHECK(Json::parse(ran.out).at("cut_off") == true);
}

TEST_CASE("hetra trace refuses bad usage and bad files, and writes nothing") {
  const Folder folder;
  folder.write("t.html", varied_trace().text());
  folder.write("cycle", TraceText().task(1, "a", 0, 0, 0, 1, R"(,"after":[1])").text());
  const auto check = [&](const std::string& arguments, const std::string& message) {
    check_failure(folder.hetra("trace " + arguments), 2, message);
  };
  check("", "summary, report, export");
  check("summary t.html --cpus 2", "hetra trace summary takes");
  check("summary t.html absent", "cannot read absent");
  check("report cycle", "cycle: the dependencies form a cycle");
  check("report t.html", "is also another file");
  check("export t.html --format dot --output ./t.html", "is also another file");
  check("export t.html --output t.txt", "give --format dot, csv or paje");
  check("export t.html --format svg", "'svg' is not one of dot, csv, paje");
  check("export t.html --format csv --json", "--output");
  check("export t.html --format csv >/dev/full", "cannot write");
  CHECK(folder.names() == std::set<std::string>{"cycle", "t.html"});
}

}  // namespace
}  // namespace hetra::test
