// What the CUDA module asks of the driver and the libraries, on the double.
#include <hetra/models.hpp>

#include "apps/dense/arrays.hpp"
#include "devices/cuda_double/fresh_machine.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

void solve_by_each_factorisation(const Config& config) {
  Runtime runtime(config);
  const dense::Solver solver = dense::Solver(runtime).with({16, 8});
  const Doubles a = conditioned(48, 48, 10, true);
  const Doubles x = uniform(48, 2);
  const auto check_solution = [&](auto factorise) {
    Doubles factors = a;
    Doubles b = a * x;
    factorise(factors.in(solver)).solve(b.in(solver));
    runtime.wait();
    CHECK(norm(b - x) < 1e-11);
  };
  check_solution([&](const auto& matrix) { return solver.cholesky(matrix); });
  check_solution([&](const auto& matrix) { return solver.lu(matrix); });
  check_solution([&](const auto& matrix) { return solver.qr(matrix); });
}

TEST_CASE("the dense routines need no pools, and touch no other GPU", "[.][cuda_module]") {
  const FreshMachine machine({.pools = false, .architecture = GENERATE(90, 990)});
  solve_by_each_factorisation({.devices = "cuda:1", .cold = true});
  CHECK(machine->calls("cusolverDnDpotrf") > 0);
  CHECK(machine->contexts_made(0) == 0);
  CHECK(machine->contexts_made(1) == 1);
}

TEST_CASE("no model learns how long the libraries take to load", "[.][cuda_module]") {
  using namespace std::chrono_literals;
  const FreshMachine machine({.library_start_time = 500ms, .routine_load_time = 300ms});
  const TemporaryDirectory cache;
  const Config config{.devices = "cuda:0", .cache_dir = cache.path()};
  solve_by_each_factorisation(config);
  int learned = 0;
  for (const StoredModel& model : stored_models(config).models) {
    if (model.variant != "cuda") continue;
    ++learned;
    CAPTURE(model.kernel, model.samples);
    CHECK_THAT(model.device, contains("CUDA test double"));
    CHECK(model.seconds < 0.25);
  }
  CHECK(learned > 0);
}

}  // namespace
}  // namespace hetra::test
