// Trace files as they are saved, cut off and damaged.
#include <hetra/error.hpp>

#include <zlib.h>

#include "support/catch.hpp"
#include "tools/trace/trace_text.hpp"

namespace hetra::test {
namespace {

std::string with_all_replaced(std::string text, const std::string& old, const std::string& now) {
  REQUIRE(text.find(old) != std::string::npos);
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + now.size())) {
    text.replace(at, old.size(), now);
  }
  return text;
}

void check_is_varied(const trace::Trace& read) {
  CHECK_FALSE(read.is_cut_off);
  const trace::Analysis analysis = analyse(read);
  CHECK(analysis.run.length() == 40 * us);
  CHECK(analysis.critical_path.length == 20 * us);
  CHECK(read.evictions.size() + read.phases.size() + read.memory.at(1).size() == 3);
}

void check_refused(const std::string& text, const std::string& cause) {
  INFO(cause);
  try {
    analyse(trace_in(text));
    FAIL_CHECK("it was accepted");
  } catch (const FileError& error) {
    CHECK_THAT(error.what(), contains(cause));
  }
}

TEST_CASE("a trace reads the same however it was saved") {
  const std::string clean = varied_trace().text();
  check_is_varied(trace_in(clean));
  check_is_varied(trace_in("\xEF\xBB\xBF" + with_all_replaced(clean, "\n", "\r\n")));
  check_is_varied(trace_in(with_all_replaced(clean, ",\"", " ,\n\t\"")));
  check_is_varied(trace_in(clean + std::string(5, '\0')));
  check_is_varied(trace_in(varied_trace().header_last()));
  check_is_varied(
      varied_trace().event(R"({"args":{"id":"text","after":{}},"cat":"new","ts":-1})").read());

  const TemporaryDirectory folder;
  const std::filesystem::path path = folder.path() / "t.json.gz";
  gzFile file = gzopen(path.c_str(), "wb");
  gzputs(file, clean.c_str());
  gzclose(file);
  check_is_varied(trace::read_trace(path));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 30);
  CHECK(trace::read_trace(path).is_cut_off);
}

TEST_CASE("a trace that is cut off at any byte after its header is read as far as it goes") {
  const std::string whole = varied_trace("gr\xC3\xBCn \\\" \\u00e9").text();
  const std::size_t header = whole.find(",\"traceEvents");
  std::size_t slices = 0;
  for (std::size_t size = header; size < whole.size(); ++size) {
    INFO(size);
    const trace::Trace read = trace_in(whole.substr(0, size) + std::string(size % 3, '\0'));
    const trace::Analysis analysis = analyse(read);
    REQUIRE((read.is_cut_off && read.slices.size() >= slices &&
             analysis.critical_path.length <= analysis.run.length()));
    slices = read.slices.size();
  }
  CHECK(slices == 2);
  check_refused(whole.substr(0, header - 1), "ends before the header");
}

TEST_CASE("an endless value or gap is refused, but not the filling after a crash") {
  const std::size_t size = 65 << 20;
  for (const char* start : {R"({"name":")", R"({"name":)"}) {
    check_refused(start + std::string(size, ' '), "t.json:1: a value, or the gap before one, is");
  }
  check_is_varied(trace_in(varied_trace().text() + std::string(size, '\0')));
}

TEST_CASE("ids that lead nowhere are tolerated") {
  const trace::Analysis analysis = TraceText()
                                       .task(1, "a", 0, 0, 0, 10, R"(,"after":[70],"parent":71)")
                                       .chunk(2, "lost", TraceText::gpu, 5, 25)
                                       .stall(72, "data", 1, 0, 5)
                                       .wait(0, 25, "future", R"("for":73)")
                                       .analysed();
  CHECK(analysis.tasks == 2);
  CHECK(analysis.critical_path.length == 20 * us);
}

TEST_CASE("a trace without tasks is valid") {
  const trace::Analysis analysis = TraceText().wait(5, 6).analysed();
  CHECK(analysis.run.length() == 0);
  CHECK(analysis.devices.at(0).share == 1);
  CHECK(analysis.findings.at(0).kind == "no_tasks");
}

TEST_CASE("another kind of file is refused with the cause") {
  const TemporaryDirectory folder;
  CHECK_THROWS_WITH(trace::read_trace(folder.path()), contains("Is a directory"));
  CHECK_THROWS_WITH(trace::read_trace(folder.path() / "absent"), contains("No such file"));
  check_refused("", "t.json: the file is empty");
  check_refused("%%MatrixMarket\n", "not JSON");
  check_refused(R"([{"ph":"X","cat":"task"}])", "not a Hetra trace");
  check_refused(R"({"traceEvents":[{"cat":"task"}],"otherData":{"version":"x"}})",
                "not a Hetra trace");
  check_refused(std::string(100'000, '['), "ends before the header");
  const std::string odd = varied_trace().event(R"({"cat":"task"})").header_last();
  check_refused(with_all_replaced(odd, "\"version\":1", "\"version\":2"), "format version 2");
  check_refused(odd, "t.json:22: an event lacks 'args'");
}

TEST_CASE("a damaged trace is refused with the cause and the place") {
  const std::string clean = varied_trace().text();
  const auto check_edit = [&](const std::string& old, const std::string& now, const char* cause) {
    check_refused(with_all_replaced(clean, old, now), cause);
  };
  check_edit("\"ts\":30", "\"ts\":3x", "t.json:8: the JSON is damaged at byte");
  check_edit("\"ts\":30", std::string(4, '\0'), "t.json:8: the JSON is damaged");
  check_edit("\"ts\":30", R"("ts":"30")", "t.json:8: 'ts' has text in place of a number");
  check_edit("\"ts\":30", "\"ts\":-30", "'ts' is -30, outside 0 to");
  check_edit("\"ts\":30", "\"ts\":1e300", "'ts' is 1e+300, outside");
  check_edit("\"id\":2,", "\"id\":2.5,", "not a whole number");
  check_edit("\"after\":[9]", "\"after\":[null]", "'after' has null");
  check_edit("\"tid\":11,\"ts\"", "\"tid\":99,\"ts\"", "99, an undeclared lane");
  check_edit("\"tid\":11,\"ts\"", "\"tid\":3,\"ts\"", "role does not fit");
  check_edit("\"to\":1", "\"to\":5", "t.json:14: the header has no device 5");
  check_edit("\"units\":2", "\"units\":1000000", "'units' is 1000000");
  check_edit("\"id\":2,", "\"id\":1,", "id 1 is described twice");
  check_edit("\"submitted\":1,", "\"submitted\":50,", "ends before it is submitted");
  check_edit("\"after\":[1]", "\"after\":[2]", "a cycle");
  check_edit("traceEvents", "events", "'traceEvents' is missing");
  check_refused(clean + clean, "damaged");
  check_refused(varied_trace().task(3, "b", 1, 0, 32, 38).text(), "task 3 overlaps another");
}

}  // namespace
}  // namespace hetra::test
