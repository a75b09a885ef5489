// Simulated platforms for tests, whose times are exact.
#pragma once

#include <hetra/hetra.hpp>

#include <cmath>
#include <fstream>
#include <string>

#include "support/temporary_directory.hpp"

namespace hetra::test {

class PlatformFile {
 public:
  explicit PlatformFile(const std::string& text) { std::ofstream(path()) << text; }
  std::string path() const { return folder_.path() / "platform.json"; }

 private:
  TemporaryDirectory folder_;
};

// Two cores of 1 GFLOP/s and a GPU of 6, with a link of 1 GB/s. Nothing else takes any time, unless
// the further fields of the GPU say so.
inline PlatformFile plain_platform(const std::string& gpu_fields = R"("link_us": 0)") {
  return PlatformFile(R"({"noise": 0, "submit_us": 0, "plan_us": 0, "round_trip_us": 0,
    "cpu": {"cores": 2, "gflops_per_core": 1, "gb_per_s": 1000},
    "gpus": [{"gflops": 6, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 1, )" +
                      gpu_fields + "}]}");
}

inline constexpr Kernel increment{"increment", [](auto i, auto x) { x[i] += 1.0; }};

// Of submitting and waiting.
template <class Submit>
double seconds_of(Runtime& runtime, const Submit& submit) {
  const double start = runtime.seconds();
  submit();
  runtime.wait();
  return runtime.seconds() - start;
}

inline bool is_near(double value, double expected, double tolerance = 1e-6) {
  return std::abs(value - expected) <= tolerance * expected;
}

}  // namespace hetra::test
