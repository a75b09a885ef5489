// hetra cg and hetra bfs, and --tune and --emit.
#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

const std::string coordinates = "%%MatrixMarket matrix coordinate real general\n";
const std::string column_of = "%%MatrixMarket matrix array real general\n";

TEST_CASE("cg solves for a right-hand side and writes x") {
  const Folder folder;
  folder.write("a.mtx", coordinates + "2 2 2\n1 1 2\n2 2 8\n");
  folder.write("b.mtx", column_of + "2 1\n1\n2\n");
  const Json report = json_of(folder.hetra("cg a.mtx --rhs b.mtx --output x.mtx --json"));
  CHECK(report.at("converged") == true);
  CHECK(report.at("iterations") == 1);
  CHECK(number(report, "residual") == 0);
  CHECK(near(total_share(report), 1));
  CHECK_THAT(folder.read("x.mtx"), contains("\n0.5\n0.25\n"));
  check_failure(folder.hetra("cg a.mtx --output a.mtx"), 2, "also another file");
  check_failure(folder.hetra("cg a.mtx --tolerance -1"), 2, "tolerance");
}

TEST_CASE("cg that fails still reports its residual, and writes nothing") {
  const Folder folder;
  const Ran ran = folder.hetra("cg stencil5:30 --max-iterations 3 --output x.mtx --json");
  CHECK(ran.status == 1);
  CHECK_THAT(ran.err, contains("not converged in 3 iterations"));
  const Json report = Json::parse(ran.out);
  CHECK(report.at("converged") == false);
  CHECK(number(report, "residual") > 1e-8);
  CHECK(folder.names().empty());
  folder.write("a.mtx", coordinates + "2 2 3\n1 1 2\n2 1 1\n2 2 8\n");
  check_failure(folder.hetra("cg a.mtx"), 2, "a.mtx: the matrix is not symmetric");
}

TEST_CASE("solve says what it has chosen, and draws the convergence") {
  const Folder folder;
  const Json definite = json_of(folder.hetra("solve poisson:12 --plot c.svg --json"));
  CHECK(text(definite, "method") == "cg");
  CHECK(text(definite, "preconditioner") == "amg");
  CHECK(number(definite, "residual") <= 1e-8);
  CHECK(number(definite, "setup_seconds") > 0);
  CHECK_THAT(folder.read("c.svg"), contains("cg with amg") && !contains("nan"));
  const Json given = json_of(folder.hetra(
      "solve convection:9 --method bicgstab --preconditioner jacobi --precision float --json"));
  CHECK(text(given, "method") == "bicgstab");
  CHECK(number(given, "residual") <= 1e-4);
  check_failure(folder.hetra("solve convection:4 --method cg"), 2, "not symmetric");
  check_failure(folder.hetra("solve convection:4 --method lu"), 2, "bicgstab");
}

TEST_CASE("solve that fails names the cause, and leaves earlier output") {
  const Folder folder;
  folder.write("exchange.mtx", coordinates + "2 2 2\n1 2 2\n2 1 8\n");
  folder.write("singular.mtx", coordinates + "2 2 4\n1 1 1\n1 2 2\n2 1 3\n2 2 6\n");
  folder.write("b.mtx", column_of + "2 1\n1\n2\n");
  json_of(folder.hetra("solve exchange.mtx --rhs b.mtx --output x.mtx --plot c.svg --json"));
  const std::string solution = folder.read("x.mtx");
  const std::string plot = folder.read("c.svg");
  for (const auto& [arguments, cause] :
       {std::pair{"exchange.mtx --preconditioner jacobi", "(1, 1) is 0"},
        {"exchange.mtx --preconditioner amg", "(1, 1) is 0"},
        {"singular.mtx", "singular"}}) {
    const Ran ran =
        folder.hetra(std::string("solve --rhs b.mtx --output x.mtx --plot c.svg ") + arguments);
    CHECK(ran.status == 1);
    CHECK_THAT(ran.err, contains(cause));
  }
  folder.write("tiny.mtx", column_of + "2 1\n1e-50\n0\n");
  check_failure(folder.hetra("solve exchange.mtx --rhs tiny.mtx --precision float"), 2,
                "out of range");
  CHECK(folder.read("x.mtx") == solution);
  CHECK(folder.read("c.svg") == plot);
}

TEST_CASE("bfs follows edges from rows to columns") {
  const Folder folder;
  folder.write("a.mtx", coordinates + "4 4 3\n1 2 1\n2 3 1\n4 1 1\n");
  const Json report = json_of(folder.hetra("bfs a.mtx --source 1 --output d.mtx --json"));
  CHECK(report.at("reached") == 3);
  CHECK(report.at("depth") == 2);
  CHECK_THAT(folder.read("d.mtx"), contains("\n0\n1\n2\n-1\n"));
  check_failure(folder.hetra("bfs a.mtx --source 5"), 2, "from 1 to 4");
}

TEST_CASE("--emit prints source and nothing else, without a device") {
  const Folder folder;
  const Ran cuda =
      folder.hetra("kernel matmul --size 20 --devices cpu --emit cuda --passes stage=16");
  CHECK(cuda.status == 0);
  CHECK_THAT(cuda.out, contains("hetra_matmul(") && contains("__shared__") &&
                           !contains("checksum") && !contains("hetra_fill"));
  CHECK_THAT(folder.hetra("bfs rmat:5 --devices cpu --emit cuda --nested block-launch").out,
             contains("hetra_bfs<<<"));
  CHECK_THAT(folder.hetra("kernel histogram --size 9 --devices cpu --emit opencl").out,
             contains("atomic_add(&"));
  check_failure(folder.hetra("kernel saxpy --emit cuda --json"), 2, "--json");
}

TEST_CASE("--tune shows each trial, and later runs use the winner") {
  const Folder folder;
  CHECK_THAT(folder.hetra("kernel saxpy --size 9 --devices cpu --tune").err,
             contains("nothing was tuned"));
  if (!with_opencl) return;
  const std::string run = "kernel matvec --size 600 --devices opencl --cache-dir cache ";
  const Json report = json_of(folder.hetra(run + "--tune --tune-seconds 1 --json"));
  CHECK(report.at("tuned").size() == 1);
  CHECK(report.at("trials").size() >= 10);

  // Which passes win depends on the machine, so put others in their place.
  const auto winner = std::filesystem::directory_iterator(folder.path() / "cache/tuned")->path();
  const std::string stored = folder.read(winner);
  folder.write(winner, stored.substr(0, stored.rfind("\n\"")) + "\n\"unroll=16\"\n");
  CHECK_THAT(folder.hetra(run + "--emit opencl").out, contains("unroll=16"));
  CHECK_THAT(folder.hetra(run + "--emit opencl --cold").out, contains("unroll=1,"));
}

TEST_CASE("--nested auto measures the forms") {
  if (!with_opencl) return;
  const Json report = json_of(
      Folder().hetra("spmv rmat:10 --devices opencl --cold --nested auto --tune-seconds 1 --json"));
  CHECK_THAT(text(report.at("trials").at(0), "change"), contains("nested"));
  CHECK(text(report.at("devices").at(0), "format") == "csr");
}

TEST_CASE("no command writes over its own input") {
  const Folder folder;
  const std::string matrix = "%%MatrixMarket matrix array real general\n1 1\n2\n";
  folder.write("a.mtx", matrix);
  for (const std::string command : {"spmv", "cg", "bfs", "lu"}) {
    check_failure(folder.hetra(command + " a.mtx --output ./a.mtx"), 2, "is also another file");
  }
  CHECK(folder.read("a.mtx") == matrix);
}

}  // namespace
}  // namespace hetra::test
