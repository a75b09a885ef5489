// The dense calls of hetra.h.
#include <hetra/dense/solver.hpp>
#include <hetra/detail/c_handles.hpp>

#include <fmt/core.h>

namespace c = hetra::detail::c;

struct hetra_factors {  // NOLINT(readability-identifier-naming): hetra.h has named it
  using Solve = std::function<void(const hetra_buffer* b)>;
  c::Dependant solve;
};

namespace hetra::dense {
namespace {

Solver solver_of(hetra_runtime* runtime) {
  const std::scoped_lock lock(c::given(runtime, "the runtime").mutex);
  if (!runtime->dense_solver.has_value()) runtime->dense_solver = Solver(runtime->runtime);
  return std::any_cast<Solver>(runtime->dense_solver);
}

Routine routine_of(int routine) {
  if (routine == HETRA_CHOLESKY) return Routine::cholesky;
  if (routine == HETRA_LU) return Routine::lu;
  if (routine != HETRA_QR) c::refuse(fmt::format("{} is not a routine", routine));
  return Routine::qr;
}

// A vector is one column.
void with_matrix(const hetra_buffer* a, const auto& use) {
  c::for_floating_type(c::given(a, "the matrix").type, [&]<class T>(T /*zero*/) {
    use(Matrix<T>{Buffer<T, 2>(c::ref_of(a, "the matrix", a->type, 2))});
  });
}

template <class T>
hetra_factors::Solve solving_with(auto factors, hetra_type type) {
  return [=](const hetra_buffer* b) {
    factors.solve({Buffer<T, 2>(c::ref_of(b, "the right-hand side", type, 2))});
  };
}

}  // namespace
}  // namespace hetra::dense

hetra_status hetra_distribute_matrix(hetra_runtime* runtime, int routine, const hetra_buffer* a) {
  using namespace hetra::dense;
  return c::guarded(__func__, [&] {
    const Solver solver = solver_of(runtime);
    with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
      const Problem problem{routine_of(routine), matrix.rows(), matrix.cols(),
                            sizeof(std::abs(T{})) == sizeof(float), !Real<T>};
      runtime->runtime.distribute(matrix.columns, solver.ownership_for(problem),
                                  {"hetra_distribute_matrix"});
    });
  });
}

hetra_status hetra_factorise(hetra_runtime* runtime, int routine, const hetra_buffer* a,
                             hetra_factors** factors) {
  using namespace hetra::dense;
  return c::guarded(__func__, [&] {
    hetra_factors*& made = c::cleared(factors, "the place for the factors");
    const Solver solver = solver_of(runtime);
    const Routine chosen = routine_of(routine);
    hetra_factors::Solve solve;
    with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
      if (chosen == Routine::cholesky) solve = solving_with<T>(solver.cholesky(matrix), a->type);
      if (chosen == Routine::lu) solve = solving_with<T>(solver.lu(matrix), a->type);
      if (chosen == Routine::qr) solve = solving_with<T>(solver.qr(matrix), a->type);
    });
    made = new hetra_factors{{*runtime, std::move(solve)}};
  });
}

hetra_status hetra_solve(const hetra_factors* factors, const hetra_buffer* b) {
  return c::guarded(__func__, [&] {
    c::given(factors, "the handle of the factors").solve.as<hetra_factors::Solve>()(b);
  });
}

hetra_status hetra_invert(hetra_runtime* runtime, const hetra_buffer* a) {
  using namespace hetra::dense;
  return c::guarded(__func__, [&] {
    with_matrix(a, [solver = solver_of(runtime)](const auto& matrix) { solver.invert(matrix); });
  });
}

void hetra_free_factors(hetra_factors* factors) { delete factors; }
