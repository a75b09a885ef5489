// Options, and the cores that the process may use.
#include <hetra/hetra.hpp>

#include <sched.h>

#include <fstream>

#include "cpu/core_plan.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

using detail::CorePlan;

struct Variable {
  Variable(const char* variable, const char* value) : name(variable) { setenv(name, value, 1); }
  Variable(const Variable&) = delete;
  ~Variable() { unsetenv(name); }
  const char* name;
};

TEST_CASE("flags override variables, and leave the program's own arguments") {
  const Variable cpus("HETRA_CPUS", "3");
  const Variable memory("HETRA_DEVICE_MEMORY", "1.5K");
  const Variable foreign("HETRA_ROOT", "/opt");
  std::vector<std::string> words{"app",    "--hetra-cpus=2", "in", "--hetra-split",
                                 "static", "--hetra-check",  "--", "--hetra-window=1"};
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  int argc = static_cast<int>(words.size());
  const Config config = Config::from_args(argc, argv.data());
  CHECK(config.cpus == 2);
  CHECK(config.device_memory == 1536);
  CHECK(config.split == "static");
  CHECK(config.check);
  CHECK(std::vector<std::string>(argv.begin(), argv.begin() + argc) ==
        std::vector<std::string>{"app", "in", "--", "--hetra-window=1"});
}

TEST_CASE("a wrong name or value is reported with the valid ones") {
  Config config;
  CHECK_THROWS_WITH(config.set("device", "cpu"), contains("devices, cpus"));
  CHECK_THROWS_WITH(config.set("devices", "gpu"), contains("cuda:N"));
  CHECK_THROWS_WITH(config.set("devices", "cuda,cuda:0"), contains("twice"));
  CHECK_THROWS_WITH(config.set("cpus", "2x"), contains("whole number"));
  CHECK_THROWS_WITH(config.set("device-memory", "64Q"), contains("64M"));
  CHECK_THROWS_WITH(Runtime({.devices = "cpu", .split = "even"}), contains("static"));
  CHECK_THROWS_WITH(Runtime({.devices = "cpu", .split = "static:1,1"}),
                    contains("in the order cpu"));
  CHECK_THROWS_WITH(Runtime({.devices = "cpu:1"}), contains("absent"));
  const Variable typo("HETRA_DEVICE", "cpu");
  CHECK_THROWS_WITH(Config::from_environment(), contains("HETRA_DEVICES"));
}

TEST_CASE("the manual lists every option") {
  std::ifstream file(HETRA_OPTIONS_PAGE);
  const std::string page(std::istreambuf_iterator<char>(file), {});
  for (const Option& option : Config::options()) {
    std::string row = "| `--" + std::string(option.name);
    if (!option.value.empty()) row += ' ' + std::string(option.value);
    CHECK_THAT(page, contains(row + "` | " + std::string(option.help) + " |"));
  }
}

TEST_CASE("the tightest quota among a cgroup's ancestors holds") {
  const TemporaryDirectory root;
  const auto write = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  };
  CHECK_FALSE(detail::cgroup_cpu_quota(root.path()));
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  CHECK_FALSE(detail::cgroup_cpu_quota(root.path()));
  write("sys/fs/cgroup/job/cpu.max", "350000 100000\n");
  CHECK(detail::cgroup_cpu_quota(root.path()) == 3);

  write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(detail::cgroup_cpu_quota(root.path()) == 1);
}

TEST_CASE("cores are shared out within the mask and the quota") {
  detail::Topology four{.threads = {0, 2, 4, 6, 1, 3, 5, 7}, .cores = 4};
  CHECK(CorePlan(four, 0, false, 4).pinned == std::vector{4, 2, 0, 6});
  CHECK(CorePlan(four, 99, false, 0).cores == 8);
  CHECK(CorePlan(four, 2, false, 0).pinned.empty());
  CHECK(CorePlan(four, 0, true, 0).rest == std::vector{4, 6});
  CHECK(CorePlan(four, 1, true, 0).host_device_threads == 3);
  four.quota = 2;
  CHECK(CorePlan(four, 0, false, 0).cores == 2);
  CHECK(CorePlan(four, 4, false, 0).cores == 2);
}

TEST_CASE("workers keep to the inherited mask, with or without topology data") {
  const TemporaryDirectory empty;
  const Variable root("HWLOC_FSROOT", GENERATE(true, false) ? "/" : empty.path().c_str());
  const std::vector<int> allowed = detail::read_topology().threads;
  detail::bind_thread(std::vector{allowed.back()});
  {
    Runtime rt({.devices = "cpu", .cpus = 8});
    CHECK(rt.devices()[0].compute_units == 1);
    std::vector<Future<int>> places(50);
    for (auto& place : places) place = rt.submit("where", sched_getcpu);
    for (auto& place : places) CHECK(place.get() == allowed.back());
  }
  detail::bind_thread(allowed);
}

}  // namespace
}  // namespace hetra::test
