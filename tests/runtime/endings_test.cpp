// A process that dies leaves a trace, and dies as it would have without one. One that ends with a
// failure unseen says so.
#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "runtime/support/trace_file.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

int status_of_death(const std::string& how, const TraceFile& file) {
  return std::system(fmt::format("exec '{}' {} --hetra-trace='{}' 2>/dev/null", HETRA_DYING_PROGRAM,
                                 how, file.path().string())
                         .c_str());
}

void check_last_moment(const RecordedTrace& trace) {
  CHECK(!trace.task("third").contains("status"));
  CHECK(trace.task("fatal")["status"] == "unfinished");
  CHECK(trace.events("task", "fatal").size() == 1);
  CHECK(trace.task("never")["ready"].is_null());
  CHECK(trace.ancestors("never").size() == 4);
  CHECK(trace.events("phase", "doomed").size() == 2);
}

TEST_CASE("a fatal signal leaves a whole trace", "[.][endings]") {
  const std::map<int, std::string> ways{{SIGINT, std::to_string(SIGINT)},
                                        {SIGTERM, std::to_string(SIGTERM)},
                                        {SIGSEGV, "fault"},
                                        {SIGABRT, "terminate"}};
  for (const auto& [signal, how] : ways) {
    INFO(how);
    const TraceFile file;
    const int status = status_of_death(how, file);
    CHECK(WTERMSIG(status) == signal);
    check_last_moment(file.read());
  }
}

TEST_CASE("exit() in a task leaves a whole trace", "[.][endings]") {
  const TraceFile file;
  const int status = status_of_death("exit", file);
  CHECK(WEXITSTATUS(status) == 3);
  check_last_moment(file.read());
}

TEST_CASE("a killed process leaves a trace that lacks only its closing brackets", "[.][endings]") {
  const TraceFile file;
  const int status = status_of_death(std::to_string(SIGKILL), file);
  CHECK(WTERMSIG(status) == SIGKILL);
  std::ofstream(file.path(), std::ios::app) << "]}";
  CHECK(file.read().events("task").size() == 3);
}

TEST_CASE("a failure that nothing waits for is shown, and fails the process", "[.][endings]") {
  const auto [how, status] =
      GENERATE(table<std::string, int>({{"return", 1}, {"exit", 1}, {"seven", 7}, {"handler", 0}}));
  const TraceFile output;
  CHECK(WEXITSTATUS(std::system(
            fmt::format("'{}' {} >'{}' 2>&1", HETRA_FORGETFUL_PROGRAM, how, output.path().string())
                .c_str())) == status);
  std::string text;
  std::getline(std::ifstream(output.path()), text, '\0');
  CHECK_THAT(text, contains("printed"));
  if (status == 0) {
    CHECK(text == "printed handled ");
  } else {
    CHECK_THAT(text, contains("'save'") && contains("disk full"));
  }
}

}  // namespace
}  // namespace hetra::test
