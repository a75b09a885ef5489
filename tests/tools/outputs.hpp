// Assertions on what the `hetra` command gave.
#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <regex>

#include "support/catch.hpp"
#include "tools/command.hpp"

namespace hetra::test {

using Json = nlohmann::json;

constexpr bool with_opencl = HETRA_TEST_OPENCL != 0;
constexpr bool with_cuda = HETRA_TEST_CUDA != 0;

inline Json json_of(const Ran& ran) {
  INFO(ran.err);
  REQUIRE(ran.status == 0);
  // A solve reports its progress if the machine is slow.
  CHECK(
      std::regex_replace(ran.err, std::regex("[0-9]+ s  (iteration|setting up).*\n"), "").empty());
  return Json::parse(ran.out);
}

inline double number(const Json& object, const char* key) { return object.at(key).get<double>(); }
inline std::string text(const Json& object, const char* key) {
  return object.at(key).get<std::string>();
}

inline bool near(double actual, double expected, double tolerance = 1e-12) {
  return std::abs(actual - expected) <= tolerance * std::abs(expected);
}

inline void check_failure(const Ran& ran, int status, const std::string& message) {
  CHECK(ran.status == status);
  CHECK(ran.out.empty());
  CHECK_THAT(ran.err, contains("hetra: ") && contains(message));
}

inline double total_share(const Json& report) {
  double total = 0;
  for (const Json& device : report.at("devices")) total += number(device, "share");
  return total;
}

}  // namespace hetra::test
