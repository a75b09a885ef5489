#include <fmt/core.h>

#include <cstdlib>

#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

const std::string vortex_command = "amr '" HETRA_TEST_EXAMPLES "/vortex.inputs' --devices cpu ";
const std::string small_vortex = vortex_command + "amr.v=0 amr.n_cell=32 32 ";

// The figures are AMReX 24.09's for this case.
void check_against_amrex(const std::string& command, int dimensions) {
  const Folder folder;
  const std::string quiet = fmt::format(
      "{} --dim {} amr.v=0 amr.plot_int=-1 amr.do_tracers=0 --json", command, dimensions);
  const Json end = json_of(folder.hetra(quiet));
  CHECK(end.at("steps") == 120);
  CHECK(number(end, "l1_error") <= 6e-4);
  CHECK(number(end, "cell_updates") <= 1.25 * (dimensions == 2 ? 5.8e6 : 155e6));
  CHECK(number(end, "mass_drift") < 1e-12);
  CHECK(near(total_share(end), 1));
  const Json half = json_of(folder.hetra(quiet + " stop_time=1"));
  CHECK(std::hypot(number(half, "centroid_x") - 0.6713, number(half, "centroid_y") - 0.3997) <
        0.002);
  CHECK_FALSE(half.contains("l1_error"));
}

TEST_CASE("amr is as accurate as AMReX for the same work") {
  check_against_amrex(vortex_command, 2);
}

TEST_CASE("AMReX's own inputs run unchanged", "[.][amrex_inputs]") {
  const char* samples = std::getenv("HETRA_TEST_AMR");
  if (samples == nullptr || *samples == '\0') std::exit(77);
  const auto command = [&](const char* name) {
    return fmt::format("amr '{}' --devices cpu",
                       (std::filesystem::absolute(samples) / name).string());
  };
  for (const int dimensions : {2, 3}) check_against_amrex(command("amrex.inputs"), dimensions);
  const Ran ran = Folder().hetra(command("amrex.inputs_for_scaling") + " max_step=1 --json");
  CHECK(Json::parse(ran.out).at("levels").size() == 4);
  for (const char* name : {"amrlevel_uniform.inputs", "amrlevel_vortex.inputs"}) {
    const Folder folder;
    const Json end = json_of(folder.hetra(command(name) + " --dim 2 amr.v=0 --json"));
    CHECK(number(end, "l1_error") < 7e-4);
    CHECK(end.at("levels").size() == 3);
    CHECK(folder.names().contains("plt00100"));
    CHECK_FALSE(folder.names().contains("chk00010"));
  }
}

TEST_CASE("amr takes the keys of Advection_AmrLevel") {
  const Folder folder;
  folder.write("inputs",
               "max_step = 2\namr.n_cell = 32 32\namr.max_level = 2\namr.v = 0\nadv.v = 1\n"
               "geometry.prob_lo = -1 -1\ngeometry.prob_hi = 1 1\ngeometry.is_periodic = 1 1\n"
               "prob.adv_vel = 1 -2\namr.check_int = 2\namr.check_file = c\namr.plot_int = 1\n"
               "amr.plot_files_output = 0\n");
  const auto run = [&](const std::string& words) {
    return json_of(folder.hetra("amr inputs --devices cpu --json " + words));
  };
  const Json end = run("tagging.phierr=1.01 1.1 tagging.max_phierr_lev=1");
  CHECK(end.at("levels").size() == 2);
  CHECK(std::abs(number(end, "centroid_y") + 2 * number(end, "time")) < 1e-3);
  CHECK(folder.names() == std::set<std::string>{"c00002", "inputs"});
  const Json steep =
      run("tagging.phigrad=0.05 0.05 tagging.max_phigrad_lev=9 max_step=3 "
          "amr.checkpoint_files_output=0 amr.subcycling_mode=None");
  CHECK(steep.at("levels").size() == 3);
  CHECK(number(steep, "time") < number(end, "time"));
  CHECK(folder.names().size() == 2);
  const Ran ran = folder.hetra("amr inputs --devices cpu amr.max_level=0 amr.use_bittree=1");
  CHECK(ran.status == 0);
  CHECK_THAT(ran.err, contains("only chooses among AMReX's algorithms"));
}

TEST_CASE("amr explains where its grids went") {
  const Ran ran = Folder().hetra("amr '" HETRA_TEST_EXAMPLES
                                 "/sod.inputs' max_step=4 --simulate laptop "
                                 "--split static:1,3 --explain amr.max_grid_size=8");
  CHECK_THAT(ran.err, contains("the grids of level 0: 8 launches over 16 pieces") &&
                          contains("cuda:0    75.0%") && contains("the shares are fixed"));
}

TEST_CASE("amr writes the first step, every interval and the last, and loses no earlier file") {
  const Folder folder;
  const std::string command = small_vortex + "max_step=5 amr.plot_int=2 amr.chk_int=4 --json";
  const Json whole = json_of(folder.hetra(command + " --png slice.png"));
  CHECK(whole.at("dimensions") == 2);
  CHECK(folder.names() == std::set<std::string>{"chk00004", "chk00005", "plt00000", "plt00002",
                                                "plt00004", "plt00005", "slice.png"});
  const std::string last = folder.read("chk00005");
  const Json rest = json_of(folder.hetra(command + " amr.restart=chk00004 --sync"));
  CHECK(folder.read("chk00005") == last);
  CHECK(!folder.names().contains("plt00005.old.1"));
  const std::string plotted = folder.read("plt00005/Level_1/Cell_D_00000");
  json_of(folder.hetra(command + " adv.cfl=0.5"));
  CHECK(folder.read("plt00005.old.1/Level_1/Cell_D_00000") == plotted);
  for (const char* key : {"steps", "cell_updates", "mass", "mass_drift"})
    CHECK(rest.at(key) == whole.at(key));
  check_failure(folder.hetra(command + " amr.restart=chk00004 amr.n_cell=64 64"), 2, "amr.n_cell");
  check_failure(folder.hetra(command + " amr.restart=plt00004"), 2, "it is a folder");
  check_failure(folder.hetra(command + " amr.plot_file=slice.png/plt"), 2,
                "cannot write slice.png/plt00000");
}

TEST_CASE("amr sets a checkpoint of AMReX aside, and takes any name and largest size") {
  const Folder folder;
  std::filesystem::create_directory(folder.path() / "a#00001");
  json_of(folder.hetra(
      small_vortex + "'amr.chk_file=a#' max_step=1 amr.chk_int=1 amr.max_grid_size=65536 --json"));
  CHECK(folder.names() == std::set<std::string>{"a#00001", "a#00001.old.1"});
  CHECK_THAT(folder.hetra(small_vortex + "max_step=0 geometry.prob_hi=1 0.7").err,
             contains("mass is not conserved"));
}

TEST_CASE("a run that dies while it writes a checkpoint leaves the last one whole") {
  const Folder folder;
  const std::string command = small_vortex + "max_step=2 amr.chk_int=2 --json";
  json_of(folder.hetra(command));
  const std::string whole = folder.read("chk00002");
  // The signal for a file that is too large ends it in the middle of the write.
  CHECK(folder.hetra(command + " adv.cfl=0.5", "ulimit -c 0; ulimit -f 8;").status > 2);
  CHECK(folder.read("chk00002") == whole);
}

TEST_CASE("amr shows its progress, and warns once of each key that it ignores") {
  const Ran ran = Folder().hetra(small_vortex +
                                 "max_step=1 amr.v=1 amr.do_tracers=1 amr.colour=1 amr.colour=2 "
                                 "geometry.coord_sys=0 amr.ref_ratio=2 2 3");
  CHECK(ran.status == 0);
  CHECK_THAT(ran.err, contains("warning: the command line: amr.colour is ignored") &&
                          contains("amr.do_tracers is ignored") && contains("step 1  time"));
  CHECK(std::ranges::count(ran.err, '\n') == 3);
}

TEST_CASE("amr names the key or the file that is wrong") {
  const Folder folder;
  const std::pair<std::string, std::string> overrides[]{
      {"amr.n_cell=60 64", "amr.blocking_factor (8) does not divide"},
      {"amr.n_cell=64", "amr.n_cell needs at least 2 values"},
      {"--dim 3", "amr.n_cell needs at least 3 values"},
      {"amr.n_cell=0 8", "amr.n_cell must be positive"},
      {"amr.n_cell=32.5 32", "amr.n_cell must be a whole number"},
      {"amr.n_cell=8000000 8000000 8000000", "lower amr.n_cell"},
      {"amr.n_cell=800000000 8", "more than 2^30 cells"},
      {"adv.cfl=1.01", "adv.cfl must be above 0 and at most 1"},
      {"adv.cfl=0,7", "adv.cfl must be a number, and is '0,7'"},
      {"adv.cfl=nan", "adv.cfl must be a number"},
      {"adv.cfl=", "adv.cfl has no value"},
      {"amr.ref_ratio=5", "amr.ref_ratio must be 2, 3 or 4"},
      {"amr.blocking_factor=10", "power of 2"},
      {"prob.type=gas", "prob.type must be one of advection, riemann, blast, wave"},
      {"prob.type=riemann", "must define prob.split"},
      {"prob.type=riemann prob.split=0.5 prob.density=1 2 3", "takes 1 or 2 values"},
      {"prob.type=wave prob.pressure=0", "prob.pressure must be from 1e-50"},
      {"prob.type=wave prob.radius=1", "this problem has no such key"},
      {"prob.type=wave euler.lo_bc=wall wall", "geometry.is_periodic disagree in x"},
      {"amr.max_grid_size=4", "amr.max_grid_size (4) must be a multiple"},
      {"'amr.plot_file=my plots'", "amr.plot_file takes one value"},
      {"--png absent/slice.png", "the folder of absent/slice.png"},
      {"amr.max_level=-1", "amr.max_level must be from 0"},
      {"geometry.prob_hi=1 0", "geometry.prob_hi (0) must be above"},
      {"geometry.coord_sys=1", "geometry.coord_sys would change the solution"},
      {"amr.regrid_file=grids", "amr.regrid_file would change the solution"},
      {"amr.restart=none", "cannot read the checkpoint none"},
      {"--simulate node --dry-run", "--dry-run"}};
  for (const auto& [words, message] : overrides) {
    INFO(words);
    check_failure(folder.hetra(small_vortex + words), 2, message);
  }
  const std::pair<std::string, std::string> files[]{
      {"", "must define amr.n_cell"},
      {"a = 1\nb 2\n", "inputs:2: expected name = values"},
      {"a = \"b\n", "inputs:1: a quotation mark is not closed"},
      {"FILE = inputs", "or itself"},
      {"amr.n_cell = 8 8\ngeometry.prob_hi = 1 1\namr.max_level = 0", "max_step or stop_time"},
      {std::string("a\0=\0", 4), "not text in UTF-8"}};
  for (const auto& [content, message] : files) {
    folder.write("inputs", content);
    check_failure(folder.hetra("amr inputs"), 2, message);
  }
  check_failure(folder.hetra("amr absent"), 2, "cannot read absent: No such file");
  check_failure(folder.hetra("amr ."), 2, "Is a directory");
  CHECK(folder.names() == std::set<std::string>{"inputs"});
}

}  // namespace
}  // namespace hetra::test
