// What a trace says of kernels and buffers. This file is optimised, as a user's is.
#include <fstream>
#include <sstream>

#include "language/settings.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

std::string trace_of(Config config, const std::function<void(Runtime&)>& program) {
  const TemporaryDirectory folder;
  config.trace = folder.path() / "t.json";
  {
    Runtime rt(config);
    program(rt);
  }
  std::ostringstream text;
  text << std::ifstream(config.trace).rdbuf();
  return text.str();
}

TEST_CASE("a buffer's name is in traces and errors") {
  const std::string trace = trace_of({.devices = "cuda", .simulate = "laptop"}, [](Runtime& rt) {
    const auto x = rt.buffer<double>(9).named("mass \"x\"");
    rt.fill(x, 1);
    CHECK(rt.host_view(in(x))[8] == 1);
  });
  CHECK_THAT(trace, contains(R"("name":"'mass \"x\"'")"));
  Runtime rt({.devices = "cpu", .check = true});
  CHECK_THROWS_WITH(rt.host_view(in(rt.buffer<int>(2).named("counts"))),
                    contains("of 'counts', which was never written"));
}

TEST_CASE("roots and conditions do not keep a kernel scalar, and a trace says so") {
  const auto traced = [](auto body) {
    return trace_of({.devices = "cpu"}, [&](Runtime& rt) {
      std::vector<double> x(100, 2);
      rt.parallel_for({10, 10}, Kernel{"k", body}, inout(rt.wrap(x, Extent{10, 10})));
      rt.wait();
    });
  };
  const std::string roots = traced([](auto i, auto j, auto x) {
    k::when(x(i, j) > 1, [&] { x(i, j) = k::sqrt(x(i, j)) / k::select(i > 3, x(i, j), 2.0); });
  });
  const std::string calls = traced([](auto i, auto j, auto x) { x(i, j) += 2 * k::exp(x(i, j)); });
  CHECK_THAT(roots, contains(R"("counted_bytes":)"));
  CHECK_THAT(calls, contains(R"("counted_bytes":1600)"));
#if defined(__x86_64__) && !defined(__clang__)
  if (detail::best_instruction_set() == detail::InstructionSet::baseline) return;
  CHECK_THAT(roots, contains(R"("cpu_code":"vectorised")"));
  CHECK_THAT(calls, contains(R"("cpu_code":"scalar")"));
#endif
}

}  // namespace
}  // namespace hetra::test
