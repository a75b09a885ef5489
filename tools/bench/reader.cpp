// The speed and the peak memory of reading Matrix Market files, from the page cache.
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>
#include <fmt/os.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "race.hpp"

namespace hetra::bench {
namespace {

using Csr = sparse::Csr<double>;

struct Sample {
  const char* matrix;
  bool pattern = false;
  bool symmetric = false;
  bool shuffled = false;
};

void write(const Sample& sample, const std::filesystem::path& path) {
  const Csr a = std::get<Csr>(sparse::load_matrix(sample.matrix));
  std::vector<std::pair<std::int32_t, std::int64_t>> entries;
  for (std::int32_t row = 0; row < a.rows; ++row) {
    for (std::int64_t j = a.starts[row]; j < a.starts[row + 1]; ++j) {
      if (!sample.symmetric || a.columns[j] <= row) entries.emplace_back(row, j);
    }
  }
  if (sample.shuffled) std::ranges::shuffle(entries, std::mt19937_64(1));
  auto file = fmt::output_file(path.string());
  file.print("%%MatrixMarket matrix coordinate {} {}\n{} {} {}\n",
             sample.pattern ? "pattern" : "real", sample.symmetric ? "symmetric" : "general",
             a.rows, a.cols, entries.size());
  for (const auto& [row, j] : entries) {
    file.print("{} {}", row + 1, a.columns[j] + 1);
    if (!sample.pattern) file.print(" {}", a.values[j]);
    file.print("\n");
  }
}

void read(const Sample& sample, const std::filesystem::path& path) {
  std::vector<double> times(5);
  double csr_bytes = 0;
  for (double& time : times) {
    sparse::Matrix matrix;
    time = seconds([&] { matrix = sparse::read_matrix_market(path); });
    const Csr& a = std::get<Csr>(matrix);
    csr_bytes = static_cast<double>(12 * a.values.size() + 8 * a.starts.size());
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
  fmt::print("{:13} {:7} {:9} {:8} {:4.0f} MB: {:4.0f} MB/s, peak memory {:.2f} x the CSR\n",
             sample.matrix, sample.pattern ? "pattern" : "real",
             sample.symmetric ? "symmetric" : "general", sample.shuffled ? "shuffled" : "by rows",
             megabytes, megabytes / median(times),
             static_cast<double>(usage.ru_maxrss) * 1024 / csr_bytes);
}

// A process of its own has a peak memory of its own.
bool in_child(const std::function<void()>& run) {
  if (fork() == 0) {
    run();
    std::exit(0);
  }
  int status = 1;
  wait(&status);
  return status == 0;
}

}  // namespace
}  // namespace hetra::bench

int main() {
  using namespace hetra::bench;
  const auto path = std::filesystem::temp_directory_path() / fmt::format("hetra-{}.mtx", getpid());
  bool ok = true;
  for (const Sample& sample : {Sample{"stencil27:60"}, Sample{"stencil27:70", false, true},
                               Sample{"rmat:18", false, false, true}, Sample{"rmat:19", true},
                               Sample{"stencil27:80", true, true, true}}) {
    ok = ok && in_child([&] { write(sample, path); }) && in_child([&] { read(sample, path); });
  }
  std::filesystem::remove(path);
  return ok ? 0 : 1;
}
