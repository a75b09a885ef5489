// `hetra kernel` and `hetra models`, and the command under --simulate.
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <map>

#include "tools/outputs.hpp"

namespace hetra::test {
namespace {

// Only a launch that two devices could share leaves models.
const std::string learning_run =
    "kernel perlin --size 96 --repeat 3 --json --devices cpu,opencl:0 ";

std::vector<std::string> column(const Json& rows, const char* key) {
  std::vector<std::string> cells;
  for (const Json& row : rows) cells.push_back(text(row, key));
  std::ranges::sort(cells);
  return cells;
}

std::vector<std::string> policies_of(const Folder& folder, const std::string& option) {
  Json rows = json_of(folder.hetra("info --json --devices cpu")).at("policies");
  const auto is_other = [&](const Json& row) { return text(row, "option") != option; };
  rows.erase(std::remove_if(rows.begin(), rows.end(), is_other), rows.end());
  return column(rows, "name");
}

void check_one_warning(const Ran& ran) {
  INFO(ran.err);
  CHECK(ran.status == 0);
  CHECK(Json::accept(ran.out));
  CHECK(ran.err.starts_with("hetra: warning: "));
  CHECK(std::ranges::count(ran.err, '\n') == 1);
}

TEST_CASE("kernel gives one checksum however it is run") {
  const Folder folder;
  const std::string command = "kernel jacobi --size 37 --json --cold ";
  const Json plain = json_of(folder.hetra(command + "--devices cpu"));
  CHECK(number(plain, "checksum") > 0);
  CHECK(number(plain, "seconds") > 0);
  CHECK(text(plain.at("devices").at(0), "kind") == "cpu");
  CHECK_FALSE(plain.contains("simulated"));
  for (const char* flags :
       {"--devices cpu --repeat 2 --wrapped", "--simulate node --split static"}) {
    const Json report = json_of(folder.hetra(command + flags));
    CHECK(near(number(report, "checksum"), number(plain, "checksum")));
    CHECK(near(total_share(report), 1));
  }
}

TEST_CASE("every simulated report says so, and a dry run has no result") {
  const Folder folder;
  for (const std::string command : {"info", "spmv stencil5:20", "kernel matmul --size 20"}) {
    INFO(command);
    const Json report = json_of(folder.hetra(command + " --simulate node --json"));
    CHECK(report.at("simulated") == true);
    CHECK(text(report, "platform") == "node");
    CHECK(report.at("devices").size() == 5);
    CHECK(folder.hetra(command + " --simulate node").out.starts_with("simulated "));

    const Json dry = json_of(folder.hetra(command + " --simulate node --json --dry-run"));
    CHECK(dry.at("dry_run") == true);
    CHECK_FALSE(dry.contains("checksum"));
    CHECK_FALSE(dry.contains("norm2"));
    CHECK(dry.value("seconds", 0.0) == report.value("seconds", 0.0));
  }
}

TEST_CASE("a seed decides a simulation") {
  const Folder folder;
  for (const std::string name : {"mandelbrot --size 100", "cholesky --size 90 --block 16"}) {
    const auto with_seed = [&](int seed) {
      return json_of(folder.hetra(
          fmt::format("kernel {} --simulate workstation --repeat 4 --json --seed {}", name, seed)));
    };
    const Json first = with_seed(7);
    CHECK(with_seed(7) == first);
    CHECK(number(with_seed(8), "seconds") != number(first, "seconds"));
  }
}

TEST_CASE("--compare runs each device alone and every splitter") {
  const Folder folder;
  const std::string command =
      "kernel perlin --simulate laptop --dry-run --compare --json --split static:0.9,0.1";
  const Json report = json_of(folder.hetra(command));
  CHECK(column(report.at("alone"), "device") == std::vector<std::string>{"cpu", "cuda:0"});
  std::vector<std::string> splits = policies_of(folder, "split");
  splits.emplace_back("static:0.9,0.1");
  std::ranges::sort(splits);
  CHECK(column(report.at("together"), "split") == splits);

  const double cpu = number(report.at("alone").at(0), "seconds");
  const double gpu = number(report.at("alone").at(1), "seconds");
  const Json& uneven = report.at("together").at(0);
  CHECK(number(uneven, "seconds") == number(report, "seconds"));
  CHECK(near(number(uneven, "seconds"), 0.9 * cpu, 0.05));
  CHECK(near(number(uneven, "efficiency"), 1 / (number(uneven, "seconds") * (1 / cpu + 1 / gpu))));
  CHECK(near(number(uneven, "balance"), 0.1 * gpu / (0.9 * cpu), 0.15));
  CHECK(number(uneven, "bytes_moved") == 0);

  const Json wrapped = json_of(folder.hetra(command + " --wrapped")).at("together").at(0);
  CHECK(near(number(wrapped, "bytes_moved"), 0.1 * 8 * std::pow(number(report, "size"), 2), 0.01));
}

TEST_CASE("--compare runs every scheduler on a graph, and checks real runs") {
  const Folder folder;
  const Json graph = json_of(
      folder.hetra("kernel cholesky --size 50 --block 8 --simulate laptop --compare --json"));
  CHECK(column(graph.at("together"), "scheduler") == policies_of(folder, "scheduler"));
  CHECK(graph.at("alone").size() == 2);
  if (!with_opencl) return;
  const Ran real = folder.hetra(
      "kernel perlin --size 40 --devices cpu,opencl:0 --compare --repeat 1 --cold --split "
      "static:1,2");
  CHECK(real.status == 0);
  CHECK_THAT(real.out, contains("checksum") && contains("efficiency") && contains("\nopencl:0 "));
}

TEST_CASE("--explain writes to the standard error stream alone") {
  const Folder folder;
  const Ran ran = folder.hetra("kernel nbody --simulate laptop --dry-run --explain --json");
  CHECK(ran.status == 0);
  CHECK(Json::accept(ran.out));
  CHECK_THAT(ran.err, contains("nbody") && contains("cuda:0"));
}

TEST_CASE("a bad kernel, size, platform or list of shares exits 2, and names what is wrong") {
  const Folder folder;
  const std::string cpu = R"({"cpu": {"cores": 2, "gflops_per_core": 9, "gb_per_s": 9})";
  folder.write("slow.json", R"({"cpu": {"cores": 2, "gflops_per_core": -1, "gb_per_s": 9}})");
  folder.write("typo.json", cpu + R"(, "nosie": 0.1})");
  folder.write("no-link.json",
               cpu + R"(, "gpus": [{"gflops": 9, "gb_per_s": 9, "memory_gib": 1}]})");
  folder.write("cut.json", cpu);
  const std::map<std::string, std::string> messages{
      {"kernel", "NAME is required"},
      {"kernel daxpy", "saxpy, nbody, mandelbrot, perlin, matmul, jacobi, transpose, matvec"},
      {"kernel daxpy --compare", "saxpy, nbody"},
      {"kernel saxpy --size 0", "size 0 is not positive"},
      {"kernel saxpy --size -3", "size -3 is not positive"},
      {"kernel saxpy --size 1e3", "--size: '1e3'"},
      {"kernel saxpy --size 99999999999999999999", "--size: '9999"},
      {"kernel matmul --size 4000000000", "of memory"},
      {"kernel saxpy --block 4", "takes no block"},
      {"kernel saxpy --simulate slow.json", "gflops_per_core"},
      {"kernel saxpy --simulate typo.json", "nosie"},
      {"kernel saxpy --simulate no-link.json", "link_gb_per_s"},
      {"kernel saxpy --simulate cut.json", "cut.json"},
      {"kernel saxpy --simulate lapotp", "laptop"},
      {"kernel saxpy --simulate workstation --split static:0.5,0.5", "cpu, cuda:0, cuda:1"},
      {"kernel saxpy --simulate laptop --split static:1,-1", "split: '-1'"},
      {"kernel cholesky --scheduler hetf", "heft"},
      {"spmv stencil5:4 --simulate laptop --dry-run --output y.mtx", "--output"}};
  for (const auto& each : messages) {
    INFO(each.first);
    check_failure(folder.hetra(each.first), 2, each.second);
  }
}

TEST_CASE("models lists what runs have stored, and clears it") {
  const Folder folder;
  const auto stored = [&] {
    return json_of(folder.hetra("models --json --cache-dir cache")).at("models");
  };
  CHECK(stored().empty());
  if (!with_opencl) return;
  const std::string run = learning_run + "--cache-dir cache --split static:1,1";
  json_of(folder.hetra(run + " --cold"));
  CHECK(stored().empty());

  json_of(folder.hetra(run));
  const Json models = stored();
  CHECK(std::ranges::count(column(models, "kernel"), "perlin") == 2);
  for (const Json& model : models) CHECK(number(model, "seconds") > 0);
  CHECK_THAT(folder.hetra("models --cache-dir cache").out,
             contains("perlin") && contains("opencl"));

  CHECK(number(json_of(folder.hetra("models --clear --json --cache-dir cache")), "files_removed") >
        0);
  CHECK(stored().empty());
}

TEST_CASE("a damaged or foreign cache costs one warning") {
  if (!with_opencl) return;
  const Folder folder;
  const std::string run = learning_run + "--cache-dir cache";
  for (const char* content : {"\x01\x02 no model", R"({"version": 999})"}) {
    json_of(folder.hetra("models --clear --json --cache-dir cache"));
    json_of(folder.hetra(run));
    const auto models =
        folder.path() / text(json_of(folder.hetra("models --json --cache-dir cache")), "folder");
    for (const auto& file : std::filesystem::recursive_directory_iterator(models)) {
      if (file.is_regular_file()) folder.write(file.path(), content);
    }
    check_one_warning(folder.hetra("models --json --cache-dir cache"));
    check_one_warning(folder.hetra(run));
  }
  folder.write("file", "not a folder");
  check_one_warning(folder.hetra(learning_run + "--cache-dir file"));
}

TEST_CASE("runs at the same time all leave their models") {
  if (!with_opencl) return;
  const Folder home;
  const std::string cache = fmt::format(" --cache-dir '{}'", home.path().string());
  const std::vector<std::string> names{"saxpy", "perlin", "perlin"};
  std::vector<std::future<Ran>> runs;
  runs.reserve(names.size());
  for (const std::string& name : names) {
    runs.push_back(std::async(std::launch::async, [&cache, name] {
      return Folder().hetra(fmt::format(
          "kernel {} --size 64 --repeat 2 --json --devices cpu,opencl:0 --split static:1,1{}", name,
          cache));
    }));
  }
  for (auto& run : runs) json_of(run.get());
  const auto stored = column(json_of(home.hetra("models --json" + cache)).at("models"), "kernel");
  for (const std::string& name : names) CHECK(std::ranges::count(stored, name) == 2);
}

}  // namespace
}  // namespace hetra::test
