// A program that knows only LAPACK, linked with libhetra_lapack.so.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <random>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace {
std::string last_complaint;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgesv_(const int*, const int*, double*, const int*, int*, double*, const int*, int*);
void dposv_(const char*, const int*, const int*, double*, const int*, double*, const int*, int*);
void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*, int*);

void xerbla_(const char* name, const int* argument, std::size_t length) {
  last_complaint = std::string(name, length) + std::to_string(*argument);
}
}
// NOLINTEND(readability-identifier-naming)

namespace {

// One array holds the matrix and then the right-hand side, whose solution is all ones.
struct System {
  explicit System(int order, unsigned seed) : n(order) {
    std::mt19937 random(seed);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i <= j; ++i)
        at(i, j) = at(j, i) = 0x1p-32 * double(random()) + (i == j ? n : 0);
    }
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) at(i, n) += at(i, j);
    }
  }

  double& at(int i, int j) { return values[std::size_t(j) * ld + i]; }
  int gesv() {
    std::vector<int> pivots(n);
    dgesv_(&n, &one, values.data(), &ld, pivots.data(), &at(0, n), &ld, &info);
    return info;
  }
  int posv(const char* uplo) {
    dposv_(uplo, &n, &one, values.data(), &ld, &at(0, n), &ld, &info);
    return info;
  }
  bool is_solved() {
    return std::all_of(&at(0, n), &at(0, n) + n, [](double x) { return std::abs(x - 1) < 1e-12; });
  }

  int n;
  int ld = n + 3;
  int one = 1;
  int info = -99;
  std::vector<double> values = std::vector<double>(std::size_t(n + 1) * ld);
};

TEST_CASE("a failure gives LAPACK's info, and leaves the right-hand side") {
  System singular(50, 1);
  for (int i = 0; i < 50; ++i) singular.at(i, 33) = singular.at(33, i) = 0;
  const double side = singular.at(0, 50);
  System indefinite = singular;
  CHECK(singular.gesv() == 34);
  CHECK(indefinite.posv("u") == 34);
  CHECK((singular.at(0, 50) == side && indefinite.at(0, 50) == side));

  // Hetra's own solver would refuse this pivot.
  System barely(2, 1);
  barely.values = {1, 1, 0, 0, 0, 1, 1 + 0x1p-52, 0, 0, 0, 1, 1, 0, 0, 0};
  CHECK(barely.gesv() == 0);
}

TEST_CASE("a wrong argument goes to the program's xerbla, and a query changes nothing") {
  System system(40, 1);
  const std::vector<double> before = system.values;
  CHECK(system.posv("x") == -1);
  CHECK(last_complaint == "DPOSV 1");
  double size = 0;
  for (const int lwork : {-1, 39}) {
    dgeqrf_(&system.n, &system.n, system.values.data(), &system.ld, nullptr, &size, &lwork,
            &system.info);
    CHECK(system.info == (lwork < 0 ? 0 : -7));
  }
  CHECK(size >= 40);
  CHECK(system.values == before);
}

TEST_CASE("several threads solve at once") {
  std::atomic<int> solved = 0;
  {
    std::vector<std::jthread> threads(4);
    for (unsigned seed = 0; std::jthread & thread : threads) {
      thread = std::jthread([&solved, own = ++seed] {
        for (int round = 0; round < 20; ++round) {
          System system(30 + 9 * round, own);
          solved += (round % 2 == 0 ? system.gesv() : system.posv("L")) == 0 && system.is_solved()
                        ? 1
                        : 0;
        }
      });
    }
  }
  CHECK(solved == 80);
}

TEST_CASE("a child of fork solves too, and its parent goes on", "[fork]") {
  const auto solves = [] {
    System system(70, 2);
    return system.gesv() == 0 && system.is_solved();
  };
  REQUIRE(solves());
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) std::exit(solves() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(solves());
}

}  // namespace
