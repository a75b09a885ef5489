// The sparse calls of hetra.h.
#include <hetra/c_binding.hpp>
#include <hetra/sparse/solvers.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

namespace c = hetra::c;

struct hetra_sparse {  // NOLINT(readability-identifier-naming): hetra.h has named it
  hetra_type type;
  c::Dependant system;
};

namespace hetra::sparse {
namespace {

// The solver is kept for later solves with the same choice, since its set-up may take longest.
template <class T>
struct SystemOfC {
  SparseMatrix<T> matrix;
  Choice choice;
  std::optional<AutomaticSolver<T>> solver;
};

template <class T>
Csr<T> copy_of(const hetra_csr& given) {
  if (given.rows < 0 || given.cols < 0) c::refuse("a matrix cannot have a negative size");
  if (given.base != 0 && given.base != 1)
    c::refuse(fmt::format("the base must be 0 or 1, not {}", given.base));
  const std::span starts(&c::given(given.starts, "the list of starts"),
                         static_cast<std::size_t>(given.rows) + 1);
  if (starts[0] != given.base || !std::ranges::is_sorted(starts))
    c::refuse("the starts must begin with the base, and never fall");
  Csr<T> csr{given.rows, given.cols, {starts.begin(), starts.end()}};
  for (std::int64_t& start : csr.starts) start -= given.base;
  const std::int64_t entries = csr.starts.back();
  if (entries == 0) return csr;
  if (entries > std::int64_t{given.rows} * given.cols)
    c::refuse("the starts give it more entries than elements");
  csr.columns.assign(&c::given(given.columns, "the list of columns"), given.columns + entries);
  for (std::int32_t& column : csr.columns) column = std::max(column, given.base - 1) - given.base;
  const T* const values = &c::given(static_cast<const T*>(given.values), "the list of values");
  csr.values.assign(values, values + entries);
  return csr;
}

template <class Option>
std::optional<Option> option_named(const char* name, std::initializer_list<Option> options) {
  if (name == nullptr || std::string_view(name) == "auto") return std::nullopt;
  std::string names = "auto";
  for (const Option option : options) {
    if (name_of(option) == name) return option;
    names += fmt::format(", {}", name_of(option));
  }
  c::refuse(fmt::format("'{}' is none of {}", name, names));
}

// Calls use(the system, the input, the output).
void with_system(const hetra_sparse* matrix, const hetra_buffer* from, const hetra_buffer* to,
                 const auto& use) {
  const hetra_type type = c::given(matrix, "the matrix").type;
  c::for_floating_type(type, [&]<class T>(T /*zero*/) {
    use(matrix->system.as<SystemOfC<T>>(), c::buffer_of<const T>(from, "the first vector"),
        c::buffer_of<T>(to, "the second vector"));
  });
}

}  // namespace
}  // namespace hetra::sparse

hetra_status hetra_make_sparse(hetra_runtime* runtime, const hetra_csr* csr,
                               hetra_sparse** matrix) {
  using namespace hetra::sparse;
  return c::guarded(__func__, [&] {
    hetra_sparse*& made = c::cleared(matrix, "the place for the matrix");
    hetra::Runtime& own = c::runtime_of(runtime);
    c::for_floating_type(c::given(csr, "the description").type, [&]<class T>(T /*zero*/) {
      made = new hetra_sparse{csr->type, {runtime, SystemOfC<T>{{own, copy_of<T>(*csr)}}}};
    });
  });
}

hetra_status hetra_multiply(const hetra_sparse* matrix, const hetra_buffer* x,
                            const hetra_buffer* y) {
  return c::guarded(__func__, [&] {
    hetra::sparse::with_system(matrix, x, y, [](auto& system, const auto& from, const auto& to) {
      system.matrix.multiply(from, to);
    });
  });
}

hetra_status hetra_solve_sparse(hetra_sparse* matrix, const hetra_buffer* b, const hetra_buffer* x,
                                const hetra_solving* how, hetra_convergence* result) {
  using namespace hetra::sparse;
  Solution solution;
  const hetra_status status = c::guarded(__func__, [&] {
    const hetra_solving asked = how != nullptr ? *how : hetra_solving{};
    using enum Preconditioner;
    const Choice choice{option_named(asked.method, {Method::cg, Method::bicgstab, Method::gmres}),
                        option_named(asked.preconditioner, {none, jacobi, ilu, amg})};
    with_system(matrix, b, x, [&]<class T>(SystemOfC<T>& system, const auto& from, const auto& to) {
      if (!system.solver || system.choice.method != choice.method ||
          system.choice.preconditioner != choice.preconditioner) {
        system.solver.emplace(system.matrix, choice);
        system.choice = choice;
      }
      Stopping stopping{asked.tolerance != 0 ? asked.tolerance : detail::usual_tolerance<T>};
      if (asked.max_iterations != 0) stopping.max_iterations = asked.max_iterations;
      solution = system.solver->solve(from, to, stopping);
    });
  });
  if (result != nullptr) *result = {solution.iterations, solution.residual};
  return status != HETRA_OK || solution.converged ? status
                                                  : c::report(HETRA_NO_SOLUTION, solution.cause);
}

void hetra_free_sparse(hetra_sparse* matrix) { delete matrix; }
