#include <sys/stat.h>

#include <fstream>
#include <iterator>

#include "common/clock_offset.hpp"
#include "common/copy_shape.hpp"
#include "common/kernel_cache.hpp"
#include "common/shared_library.hpp"
#include "devices/harness.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

using namespace hetra::detail;
using namespace hetra::test;

TEST_CASE("the kernel cache returns what was stored under the same key", "[common]") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path());
  const std::string binary("\0\n\xff binary", 10);
  cache.store(KernelCache::key({"ab", "c"}), binary);
  CHECK(cache.load(KernelCache::key({"ab", "c"})) == binary);
  CHECK_FALSE(cache.load(KernelCache::key({"a", "bc"})));

  const KernelCache disabled(CacheLocation{});
  disabled.store("key", binary);
  CHECK_FALSE(disabled.load("key"));
}

TEST_CASE("any change to a cache entry makes it absent", "[common]") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path());
  cache.store("key", "binary");
  const auto path = cache_entries(directory.path()).at(0);
  std::ifstream stream(path);
  const std::string whole(std::istreambuf_iterator<char>(stream), {});
  const auto loads = [&](const std::string& contents) {
    std::ofstream(path) << contents;
    return cache.load("key").has_value();
  };
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    ++changed[i];
    CHECK_FALSE(loads(changed));
    CHECK_FALSE(loads(whole.substr(0, i)));
  }
  CHECK_FALSE(loads(whole + '\n'));
  CHECK(loads(whole));
}

TEST_CASE("a cache entry that is not a file is left alone", "[common]") {
  const TemporaryDirectory directory;
  const KernelCache cache(directory.path());
  cache.store("key", "binary");
  const auto path = cache_entries(directory.path()).at(0);
  std::filesystem::remove(path);
  SECTION("a pipe") { REQUIRE(mkfifo(path.c_str(), 0600) == 0); }
  SECTION("a directory") { std::filesystem::create_directory(path); }
  cache.store("key", "binary");
  CHECK_FALSE(cache.load("key"));
}

TEST_CASE("a copy loses each dimension that is dense at both ends", "[common]") {
  using Sizes = std::array<std::size_t, 3>;
  const auto sizes = [](Sizes box, std::size_t row_pitch, std::size_t plane_pitch) {
    const Place dense{.row_pitch = box[2], .plane_pitch = box[1] * box[2]};
    const Place other{.row_pitch = row_pitch, .plane_pitch = plane_pitch};
    const Copy copy = collapsed({dense, other, box[2], box[1], box[0]});
    return Sizes{copy.planes, copy.rows, copy.row_bytes};
  };
  CHECK(sizes({2, 3, 8}, 8, 24) == Sizes{1, 1, 48});
  CHECK(sizes({2, 3, 8}, 8, 32) == Sizes{1, 2, 24});
  CHECK(sizes({2, 3, 8}, 10, 30) == Sizes{1, 6, 8});
  CHECK(sizes({2, 1, 8}, 10, 30) == Sizes{1, 2, 8});
  CHECK(sizes({2, 3, 8}, 10, 40) == Sizes{2, 3, 8});
}

TEST_CASE("the clock offset moves only when the host's times force it", "[common]") {
  ClockOffset clock;
  CHECK(clock.update(100, 2, 3, 105) == 98);
  CHECK(clock.update(110, 10, 11, 115) == 100);
  CHECK(clock.update(120, 24, 25, 130) == 100);  // it waited in the queue
  CHECK(clock.update(130, 35, 41, 140) == 99);   // the device's timer runs fast
}

TEST_CASE("a missing library or function is named", "[common]") {
  CHECK_THROWS_WITH(SharedLibrary("libhetra-absent.so"), contains("libhetra-absent.so"));
  CHECK_THROWS_WITH(SharedLibrary("libm.so.6").function<void (*)()>("absent"),
                    "libm.so.6 has no absent");
}
