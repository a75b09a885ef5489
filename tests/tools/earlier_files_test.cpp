// A command leaves alone the files that it has no reason to replace.
#include "support/catch.hpp"
#include "tools/command.hpp"

namespace hetra::test {
namespace {

TEST_CASE("output to a descriptor is appended to its file") {
  const Folder folder;
  const std::string flag = GENERATE("--output", "--trace");
  folder.write("log", "earlier\n");
  CHECK(folder.hetra("spmv stencil5:2 --devices cpu " + flag + " /dev/fd/3 3>>log").status == 0);
  CHECK(folder.read("log").starts_with(flag == "--output" ? "earlier\n%%MatrixMarket"
                                                          : "earlier\n{"));

  // The report goes to the same file, and must not land on the vector.
  const Ran ran = folder.hetra("spmv stencil5:2 --devices cpu --output /dev/stdout");
  CHECK_THAT(ran.out,
             contains("%%MatrixMarket matrix array real general\n4 1\n") && contains("devices:"));
}

TEST_CASE("a refused command leaves an earlier trace alone") {
  const Folder folder;
  folder.write("run.json", "earlier");
  for (const std::string command :
       {"spmv typo.mtx", "spmv stencil5:20 --vector typo.mtx", "cg stencil5:20 --rhs typo.mtx",
        "bfs typo.mtx", "lu typo.mtx", "lu random:20 --rhs typo.mtx", "bfs stencil5:4 --source 99",
        "amr typo.inputs"}) {
    INFO(command);
    CHECK(folder.hetra(command + " --devices cpu --trace run.json").status != 0);
    CHECK(folder.read("run.json") == "earlier");
  }
  CHECK(folder.hetra("spmv stencil5:4 --devices cpu --trace run.json").status == 0);
  CHECK(folder.hetra("trace summary run.json").status == 0);
}

constexpr const char* two_steps =
    "max_step = 2\namr.n_cell = 16 16\namr.max_level = 0\ngeometry.prob_hi = 1 1\namr.plot_int = "
    "2\namr.chk_int = 2\n";

TEST_CASE("an AMR run that changes nothing renames and rewrites nothing") {
  const Folder folder;
  folder.write("in", two_steps);
  REQUIRE(folder.hetra("amr in --devices cpu").status == 0);
  const auto names = folder.names();
  const auto written = std::filesystem::last_write_time(folder.path() / "plt00002/Header");
  for (const std::string again : {"amr.restart=chk00002", "max_step=0"}) {
    CHECK(folder.hetra("amr in " + again + " --devices cpu").status == 0);
    CHECK(folder.names() == names);
    CHECK(std::filesystem::last_write_time(folder.path() / "plt00002/Header") == written);
  }
}

TEST_CASE("only keys for each level or axis may have surplus values") {
  const Folder folder;
  for (const std::string line :
       {"max_step = 1 000", "adv.cfl = 0 .7", "amr.max_level = 0 1", "FILE = a b"}) {
    folder.write("in", two_steps + line);
    const Ran ran = folder.hetra("amr in --devices cpu");
    CHECK(ran.status == 2);
    CHECK_THAT(ran.err, contains(line.substr(0, line.find(' '))) && contains("takes one value"));
  }
  folder.write("in", std::string(two_steps) +
                         "geometry.prob_hi = 1 1 1\namr.ref_ratio = 2 2 2\namr.regrid_int = 2 2");
  CHECK(folder.hetra("amr in --devices cpu").status == 0);
}

}  // namespace
}  // namespace hetra::test
