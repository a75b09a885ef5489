#include <hetra/sparse/load.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include "available_memory.hpp"
#include "matrix_files.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

// Leaves the process `bytes` of address space beyond what it has now.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(rlim_t bytes) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    REQUIRE(getrlimit(RLIMIT_AS, &before_) == 0);
    const rlimit lower{pages * sysconf(_SC_PAGESIZE) + bytes, before_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &lower) == 0);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

TEST_CASE("the available memory is the least that the machine and the cgroups leave") {
  const TemporaryDirectory root;
  const auto put = [&](const std::string& file, const std::string& text) {
    std::filesystem::create_directories((root.path() / file).parent_path());
    std::ofstream(root.path() / file) << text;
  };
  put("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:  8000 kB\n");
  put("proc/self/status", "Name:\ttest\nVmRSS:\t  1 kB\n");
  CHECK(apps::available_memory(root.path()) == 8000 * 1024);

  put("proc/self/cgroup", "4:memory:/old\n3:cpu,cpuacct:/\n0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "5000000\n");
  CHECK(apps::available_memory(root.path()) == 5000000 - 1024);

  put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "3000000\n");
  CHECK(apps::available_memory(root.path()) == 3000000 - 1024);
}

TEST_CASE("an empty matrix needs room for its row starts and its vectors") {
  const AddressSpaceLimit limit(rlim_t{1} << 30);
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  CHECK_THAT(refusal(banner + "100000000 1 0\n"),
             contains("2: a 100000000 x 1 matrix with 0 entries needs 1.6 GB of memory, but"));
  CHECK_THAT(refusal(banner + "1 2147483647 0\n"), contains("needs 17.2 GB"));
  CHECK(refusal(banner + "100000 100000 0\n") == "accepted");
}

TEST_CASE("a generator keeps to the address space") {
  const AddressSpaceLimit limit(rlim_t{1} << 30);
  const std::string name = GENERATE("stencil5:5000", "stencil27:200", "rmat:22", "spd:10000");
  CHECK_THROWS_AS(sparse::load_matrix(name), UsageError);
  CHECK_THROWS_WITH(sparse::load_matrix(name), contains(name + ": the matrix needs "));
}

}  // namespace
}  // namespace hetra::test
