// The command under mpirun.
#include <fmt/core.h>

#include <sstream>

#include "tools/outputs.hpp"
#include "trace/analysis.hpp"

namespace hetra::test {
namespace {

const std::string small_amr =
    "amr '" HETRA_TEST_EXAMPLES "/vortex.inputs' --dim 2 amr.v=0 amr.n_cell=32 32 max_step=6 ";

std::string mpirun(int ranks) { return fmt::format("timeout 120 \"$TEST_MPIEXEC\" -n {}", ranks); }

std::vector<double> numbers_in(const std::string& file) {
  std::istringstream lines(file.substr(file.find('\n')));
  return {std::istream_iterator<double>(lines), {}};
}

void check_same_numbers(const std::string& actual, const std::string& expected) {
  const auto all_near = [](double a, double b) {
    return std::abs(a - b) < 1e-7 * (1 + std::abs(b));
  };
  CHECK(numbers_in(expected).size() > 10);
  CHECK(std::ranges::equal(numbers_in(actual), numbers_in(expected), all_near));
}

void check_said_once(const Ran& ran, int status, const std::string& message) {
  check_failure(ran, status, message);
  CHECK(ran.err.find("hetra: ") == ran.err.rfind("hetra: "));
}

TEST_CASE("each command writes one rank's result", "[.ranks]") {
  const Folder folder;
  json_of(folder.hetra("spmv random:70 --output b.mtx --json"));
  json_of(folder.hetra("invert spd:70 --output a.mtx --json"));
  folder.write("row.mtx",
               "%%MatrixMarket matrix array real general\n1 9\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  int ranks = 1;
  for (const std::string command :
       {"cholesky a.mtx --block 8", "qr a.mtx --block 8 --rhs b.mtx", "spmv rmat:9",
        "cg stencil27:9", "cholesky stencil5:9 --block 8", "lu random:70 --block 8",
        "qr random:70 --block 8 --rhs b.mtx", "invert random:70 --block 8",
        "invert random:70 --block 8 --rhs b.mtx", "lu random:300 --block sweep --repeat 1",
        "cg spd:70 --rhs b.mtx", "cg spd:9 --rhs row.mtx", "spmv random:70 --vector b.mtx",
        "spmv stencil5:3 --vector row.mtx", "lu random:9 --rhs row.mtx",
        "lu random:70 --block 8 --rhs a.mtx", "cholesky spd:70 --block 16 --rhs a.mtx",
        "qr random:70 --block 64 --rhs random:70", "invert random:70 --block 8 --rhs a.mtx"}) {
    CAPTURE(command);
    ranks = ranks % 3 + 1;
    const std::string line = command + " --devices cpu --json --output ";
    const Json one = json_of(folder.hetra(line + "one.mtx"));
    const Json many = json_of(folder.hetra(line + "many.mtx", mpirun(ranks + 1)));
    check_same_numbers(folder.read("many.mtx"), folder.read("one.mtx"));
    CHECK(many.at("ranks") == ranks + 1);
    CHECK(many.at("devices").back().at("rank") == ranks);
    CHECK(near(total_share(many), 1));
    if (one.contains("entries")) CHECK(many.at("entries") == one.at("entries"));
    if (one.contains("norm2")) CHECK(near(number(many, "norm2"), number(one, "norm2")));
  }
}

TEST_CASE("ranks take a matrix from a pipe", "[.ranks]") {
  const Folder folder;
  json_of(folder.hetra("invert spd:70 --output a.mtx.gz --json"));
  json_of(folder.hetra("spmv a.mtx.gz --output one.mtx --json"));
  json_of(folder.hetra("spmv /dev/stdin --output many.mtx --json", "cat a.mtx.gz | " + mpirun(3)));
  check_same_numbers(folder.read("many.mtx"), folder.read("one.mtx"));
}

TEST_CASE("24 ranks over TCP write what one does", "[.ranks]") {
  const Folder folder;
  const std::string over_tcp =
      "OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_pml=ob1 " + mpirun(24);
  for (const std::string command : {"cg stencil27:7", "cholesky spd:150 --block 8",
                                    "lu random:100 --block 4", "invert random:50 --block 4"}) {
    CAPTURE(command);
    const std::string line = command + " --devices cpu --json --output ";
    json_of(folder.hetra(line + "one.mtx"));
    CHECK(json_of(folder.hetra(line + "many.mtx", over_tcp)).at("ranks") == 24);
    check_same_numbers(folder.read("many.mtx"), folder.read("one.mtx"));
  }
}

TEST_CASE("the messages that --as-rank plans pair up") {
  const Folder folder;
  for (const std::string& command : std::vector<std::string>{
           small_amr + "--devices cpu max_step=3", "cg stencil27:8 --max-iterations 3",
           "cg stencil5:30 --max-iterations 3", "cholesky spd:200 --block 16",
           "qr random:200 --block 8", "lu random:200 --block 16"}) {
    CAPTURE(command);
    std::int64_t sent = 0;
    std::int64_t received = 0;
    std::uint32_t balance = 0;
    for (int rank = 0; rank < 12; ++rank) {
      const Json plan =
          json_of(folder.hetra(fmt::format("{} --as-rank {}/12 --json", command, rank)));
      CHECK(number(plan, "plan_seconds") > 0);
      sent += plan.at("messages").get<std::int64_t>();
      received += plan.at("messages_received").get<std::int64_t>();
      balance += plan.at("sent_checksum").get<std::uint32_t>() -
                 plan.at("received_checksum").get<std::uint32_t>();
    }
    CHECK((sent == received && balance == 0));
    CHECK(sent > 0);
  }
  check_failure(folder.hetra("cg stencil5:9 --as-rank 4/4"), 2, "from 0 to 3");
  check_failure(folder.hetra("bfs rmat:5 --as-rank 0/4"), 2, "runs on one rank");
}

TEST_CASE("amr restarts on other ranks, and ends as on one", "[.ranks]") {
  const Folder folder;
  const std::string line = small_amr + "--devices cpu --json ";
  const Json one = json_of(folder.hetra(line + "--png one.png"));
  json_of(folder.hetra(line + "max_step=4 amr.chk_int=4 amr.plot_int=4", mpirun(4)));
  const Json many = json_of(folder.hetra(line + "amr.restart=chk00004 --png many.png", mpirun(3)));
  CHECK(folder.names() ==
        std::set<std::string>{"chk00004", "many.png", "one.png", "plt00000", "plt00004"});
  CHECK(folder.read("many.png") == folder.read("one.png"));
  CHECK(many.at("cell_updates") == one.at("cell_updates"));
  CHECK(near(number(many, "mass"), number(one, "mass")));
  CHECK(near(number(many, "centroid_x"), number(one, "centroid_x"), 1e-9));
}

TEST_CASE("ranks write the checkpoint that one does, and one that dies meanwhile leaves it whole",
          "[.ranks]") {
  const Folder folder;
  const std::string line = small_amr + "--devices cpu --json max_step=2 amr.chk_int=2 ";
  json_of(folder.hetra(line + "amr.chk_file=one"));
  constexpr auto only_owner = std::filesystem::perms::owner_all;
  std::filesystem::copy(folder.path() / "one00002", folder.path() / "chk00002");
  std::filesystem::permissions(folder.path() / "chk00002", only_owner);
  json_of(folder.hetra(line, mpirun(3)));
  CHECK(folder.read("chk00002") == folder.read("one00002"));
  CHECK(std::filesystem::status(folder.path() / "chk00002").permissions() == only_owner);
  // The signal for a file that is too large ends the last rank in the middle of its part.
  const std::string other = line + "adv.cfl=0.5";
  const Ran killed = folder.hetra(
      fmt::format("{0} : -n 1 prlimit --core=0 --fsize=8000 '{1}' {0}", other, HETRA_TEST_COMMAND),
      "OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo PMIX_MCA_gds=hash " + mpirun(2));
  CHECK((killed.status != 0 && killed.status != 124));
  CHECK(std::ranges::any_of(folder.names(),
                            [](const std::string& name) { return name.starts_with(".hetra-"); }));
  CHECK(folder.read("chk00002") == folder.read("one00002"));
  std::string damaged = folder.read("chk00002");
  ++damaged[damaged.size() - 100];
  folder.write("damaged", damaged);
  check_said_once(folder.hetra(line + "amr.restart=damaged", mpirun(3)), 2,
                  "its checksum is wrong");
}

TEST_CASE("ranks write one trace, in which no message arrives before it is sent", "[.ranks]") {
  const Folder folder;
  const Json report =
      json_of(folder.hetra("cg stencil5:30 --devices cpu --json --trace t.json", mpirun(3)));
  CHECK(folder.names() == std::set<std::string>{"t.json"});
  const trace::Trace read = trace::read_trace(folder.path() / "t.json");
  CHECK(read.ranks == 3);
  CHECK_FALSE(read.is_cut_off);
  CHECK(std::ssize(read.transfers) >= report.at("messages").get<std::int64_t>());
  // The writer would clamp such a message to no length.
  CHECK(std::ranges::count(read.transfers, 0, [](const auto& m) { return m.time.length(); }) < 10);
  const Json summary = json_of(folder.hetra("trace summary t.json --json"));
  CHECK(number(summary, "critical_path") <= number(summary, "makespan"));
  for (const Json& rank : summary.at("by_rank")) CHECK(rank.at("messages_received") > 100);
}

TEST_CASE("a failure ends the job, is reported once, and leaves no output", "[.ranks]") {
  const Folder folder;
  const auto run = [&](const std::string& line) {
    return folder.hetra(line + " --output x.mtx", mpirun(3));
  };
  check_said_once(run("cg absent.mtx"), 2, "absent.mtx");
  check_said_once(run("amr absent.inputs"), 2, "absent.inputs");
  check_said_once(run("lu random:9 --blok 3"), 2, "--blok");
  folder.write("a.mtx",
               "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 1\n2 2 1\n3 3 -1\n");
  check_said_once(run("cholesky a.mtx --block 1"), 1, "column 3 has no positive pivot");
  folder.write(
      "a.mtx",
      "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 1\n2 2 1\n3 3 1\n3 1 2\n");
  check_said_once(run("cholesky a.mtx"), 2, "(3, 1) is 2, but (1, 3) is 0");
  // Only the last rank lacks its file.
  const Ran uneven = folder.hetra("spmv a.mtx --output x.mtx : -n 1 '" HETRA_TEST_COMMAND
                                  "' spmv b.mtx --output x.mtx",
                                  mpirun(2));
  check_said_once(uneven, 2, "rank 2: ");
  check_said_once(
      folder.hetra("spmv a.mtx : -n 1 '" HETRA_TEST_COMMAND "' spmv a.mtx --bogus", mpirun(1)), 2,
      "rank 1: ");
  check_said_once(run("cg stencil5:5 --trace absent/t.json"), 2, "absent/t.json");
  CHECK(folder.names() == std::set<std::string>{"a.mtx"});
}

TEST_CASE("a killed rank ends the job", "[.ranks]") {
  const Folder folder;
  const std::string endless = "cg stencil5:50 --repeat 10000000 --output x.mtx";
  const Ran ran = folder.hetra(
      fmt::format("{0} : -n 1 timeout -s KILL 2 '{1}' {0}", endless, HETRA_TEST_COMMAND),
      mpirun(2));
  CHECK(ran.status != 0);
  CHECK(ran.status != 124);
  CHECK(folder.names().empty());
}

TEST_CASE("the other commands run on rank 0 alone", "[.ranks]") {
  CHECK(json_of(Folder().hetra("kernel saxpy --size 99 --devices cpu --json", mpirun(2)))
            .at("ranks") == 1);
}

}  // namespace
}  // namespace hetra::test
