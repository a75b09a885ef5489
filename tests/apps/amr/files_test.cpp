#include <fstream>
#include <sstream>

#include "apps/amr/runs.hpp"
#include "mesh/gridding.hpp"
#include "mesh/validation.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

TEST_CASE("a restart from any step gives the same bits") {
  const TemporaryDirectory folder;
  amr::Example given = small_case(GENERATE(2, 3), 6);
  given.settings.regrid_int = GENERATE(2, 3);
  given.checkpoints = {folder.path() / "chk", 1};
  const amr::Snapshot expected = on_cpu(given);
  CHECK((amr::read_checkpoint(folder.path() / "chk00006") == expected));
  given.checkpoints.interval = 0;
  for (const char* name : {"chk00001", "chk00002", "chk00003", "chk00006"}) {
    given.restart = folder.path() / name;
    CHECK((on_cpu(given) == expected));
  }
}

TEST_CASE("a checkpoint that is cut short or changed anywhere is refused") {
  const TemporaryDirectory folder;
  const auto path = folder.path() / "chk";
  amr::write_checkpoint(path, on_cpu(small_case(2, 1)));
  const std::string whole = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  const auto read = [&](const std::string& bytes) {
    std::ofstream(path) << bytes;
    return amr::read_checkpoint(path);
  };
  for (std::size_t at = 0; at < whole.size(); at += at < 320 ? 1 : 997) {
    std::string changed = whole;
    changed[at] ^= 0x40;
    REQUIRE_THROWS_AS(read(changed), FileError);
    REQUIRE_THROWS_AS(read(whole.substr(0, at)), FileError);
  }
  CHECK_THROWS_WITH(read(std::string(whole).replace(16, 1, "\2")), contains("format version 2"));
  CHECK(read(whole).progress.steps == 1);
}

TEST_CASE("a snapshot that no such run could reach is refused") {
  const amr::Example given = small_case(2, 1);
  Runtime runtime({.devices = "cpu"});
  amr::Snapshot start = on_cpu(given);
  std::string cause = "do not fit together";
  SECTION("a hole") { start.levels[0].grids.pop_back(); }
  SECTION("an overlap") { start.levels[2].grids.push_back(start.levels[2].grids[0]); }
  SECTION("no nesting") { start.levels[1].grids.resize(1); }
  SECTION("too few values") { start.levels[1].grids[0].values.pop_back(); }
  SECTION("another ratio") {
    start.levels[0].ref_ratio = 4;
    cause = "amr.ref_ratio";
  }
  SECTION("other physics") {
    start.components = {"depth"};
    cause = "other components";
  }
  CHECK_THROWS_WITH(
      amr::Simulation(runtime, given.settings, physics_of(amr::AdvectionProblem{}, 2), start),
      contains(cause));
}

TEST_CASE("a checkpoint with two cells of a vast domain is refused without a search") {
  constexpr Index side = Index{1} << 30;
  const amr::Settings settings{{.n_cell{side, side, 1}}};
  amr::Snapshot start{settings.domain, {"phi"}};
  start.levels.emplace_back().grids = {{{{0, 0, 0}, {1, 1, 1}}, {1.0}},
                                       {{{side - 1, side - 1, 0}, {side, side, 1}}, {1.0}}};
  CHECK_THROWS_WITH(require_consistent(start, settings, amr::Gridding(settings, 3)),
                    contains("level 0 do not fit together"));
}

TEST_CASE("a domain whose volumes would overflow or vanish is refused") {
  amr::Settings settings;
  settings.domain.prob_hi.fill(GENERATE(1e-320, 1e-99, 1e200));
  CHECK_THROWS_WITH(require_consistent(settings), contains("geometry.prob_hi - geometry.prob_lo"));
}

TEST_CASE("included files count towards the size of an inputs file") {
  const TemporaryDirectory folder;
  const auto file = folder.path() / "inputs";
  std::ofstream(folder.path() / "half") << std::string(1 << 19, '#');
  std::ofstream(file) << "FILE = half\n";
  CHECK(amr::Inputs(file, {}).unused().empty());
  std::ofstream(file) << "FILE = half\nFILE = half\n";
  CHECK_THROWS_WITH(amr::Inputs(file, {}),
                    contains("with all that it includes, has at most 1 MiB"));
}

TEST_CASE("an inputs file reads the same however it was saved") {
  const TemporaryDirectory folder;
  const auto file = folder.path() / "inputs";
  std::ofstream(folder.path() / "more") << "b = 1\nc = 1";
  std::string text =
      "# c = 0\na=1 \\  # on\n\t2 +3d-1#4\n\nname = \"x # = y\" b = 0\nFILE = more\nc = 2 \n";
  const std::string end = GENERATE("\n", "\r\n", "\r");
  for (std::size_t at = 0; (at = text.find('\n', at)) != text.npos; at += end.size())
    text.replace(at, 1, end);
  std::ofstream(file) << GENERATE("", "\xef\xbb\xbf") << text;
  amr::Inputs inputs(file, std::vector<std::string>{"d=1", "2", "e", "=", "F", "f=3 4"});
  CHECK(inputs.find("a")->values.size() == 3);
  CHECK(inputs.find("a")->real(2) == 0.3);
  CHECK(inputs.find("name")->values == std::vector<std::string>{"x # = y"});
  CHECK(inputs.find("b")->truth(0));
  CHECK(inputs.find("c")->whole(0) == 2);
  CHECK(inputs.find("c")->where == file.string() + ":7");
  CHECK(inputs.find("d")->whole(1) == 2);
  CHECK_FALSE(inputs.find("e")->truth(0));
  REQUIRE(inputs.unused().size() == 1);
  CHECK(inputs.unused()[0]->whole(1) == 4);
}

}  // namespace
}  // namespace hetra::test
