// Ranks write their parts of a result. The file must be the one that a single rank would write.
#include <hetra/joint_file.hpp>
#include <hetra/runtime.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <sstream>

#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

namespace fs = std::filesystem;

std::string text_of_file(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

// Rank 0's, which lasts until all ranks are done with it.
struct CommonFolder {
  explicit CommonFolder(Runtime& own_runtime)
      : runtime(own_runtime), path(runtime.all_gather(own.path().string()).front()) {}
  void meet() const {
    runtime.together([] {});
  }

  Runtime& runtime;
  TemporaryDirectory own;
  fs::path path;
};

constexpr Kernel number_elements{"number",
                                 [](auto j, auto i, auto a) { a(j, i) = (7 * i + j) / 3.0; }};

TEST_CASE("ranks write their parts of a matrix, to a file, compressed or through a descriptor") {
  Runtime runtime;
  const CommonFolder folder(runtime);
  // The largest takes two ranks two rounds, and its runs begin inside columns.
  for (const Extent<2> extent : {Extent{1, 1}, Extent{3, 0}, Extent{5, 7}, Extent{601, 911}}) {
    CAPTURE(extent[0], extent[1]);
    const auto a = runtime.buffer<double>(extent);
    runtime.distribute(
        a, block_cyclic(extent, Extent{64, 3 + extent[1] / 4}, Extent{1, runtime.ranks()}));
    runtime.parallel_for(extent, number_elements, out(a));
    sparse::write_matrix_market(runtime, folder.path / "joint.mtx", a);
    sparse::write_matrix_market(runtime, folder.path / "joint.mtx.gz", a);
    const std::unique_ptr<FILE, int (*)(FILE*)> stream(
        std::fopen((folder.own.path() / "streamed.mtx").c_str(), "w"), std::fclose);
    sparse::write_matrix_market(runtime, fmt::format("/dev/fd/{}", fileno(stream.get())), a);

    const auto whole = runtime.host_view(in(a));
    const fs::path alone = folder.own.path() / "alone.mtx";
    sparse::write_matrix_market<double>(alone, std::span(whole.data(), whole.size()), extent[1],
                                        extent[0]);
    const bool are_same = text_of_file(folder.path / "joint.mtx") == text_of_file(alone) &&
                          text_of_file(folder.path / "streamed.mtx") == text_of_file(alone) &&
                          sparse::read_matrix_market(folder.path / "joint.mtx.gz") ==
                              sparse::read_matrix_market(alone);
    CHECK(are_same);
    folder.meet();
  }
  CHECK_THROWS_AS(sparse::write_matrix_market(runtime, folder.path / "absent" / "x.mtx",
                                              runtime.buffer<float>(0)),
                  FileError);
}

TEST_CASE("a link to a file that does not exist yet is followed, and a cycle of links is refused") {
  Runtime runtime;
  const CommonFolder folder(runtime);
  if (runtime.rank() == 0) {
    fs::create_symlink("second", folder.path / "first");
    fs::create_symlink("x.mtx", folder.path / "second");
    fs::create_symlink("cycle", folder.path / "cycle");
  }
  const auto x = runtime.buffer<float>(1);
  runtime.fill(x, 2);
  sparse::write_matrix_market(runtime, folder.path / "first", x);
  CHECK(fs::is_symlink(folder.path / "first"));
  CHECK(text_of_file(folder.path / "x.mtx").ends_with("1 1\n2\n"));
  CHECK_THROWS_AS(sparse::write_matrix_market(runtime, folder.path / "cycle", x), FileError);
}

TEST_CASE("a joint file replaces the old one only when it is committed, and leaves no draft") {
  Runtime runtime;
  const CommonFolder folder(runtime);
  const fs::path path = folder.path / "ranks.txt";
  if (runtime.rank() == 0) std::ofstream(path) << "old";
  for (const bool commits : {false, true}) {
    {
      JointFile file(runtime, path);
      file.write_part(
          [&](std::ostream& stream) { stream.seekp(runtime.rank()) << runtime.rank(); });
      if (commits) file.commit();
      folder.meet();
    }
    folder.meet();
    CHECK(text_of_file(path) ==
          (commits ? std::string("0123456789").substr(0, runtime.ranks()) : "old"));
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
    folder.meet();
  }
  {
    JointFile file(runtime, path);
    if (runtime.rank() == runtime.ranks() - 1)
      CHECK_THROWS(file.write_part([](std::ostream& /*stream*/) { throw Error("no luck"); }));
    CHECK_THROWS_WITH(file.commit(), contains("a part of it has failed"));
    CHECK(text_of_file(path).starts_with('0'));
  }
  JointFile device(runtime, "/dev/null");
  CHECK_FALSE(device.is_shared());
  CHECK_THROWS_WITH(device.commit(), contains("must be a plain file"));
}

}  // namespace
}  // namespace hetra::test
