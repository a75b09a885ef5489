// The dense calls of hetra.h.
#include <hetra/c_binding.hpp>
#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

namespace c = hetra::c;

struct hetra_factors {  // NOLINT(readability-identifier-naming): hetra.h has named it
  using Solve = std::function<void(const hetra_buffer* b)>;
  c::Dependant solve;
};

namespace hetra::dense {
namespace {

Routine routine_of(int routine) {
  if (routine == HETRA_CHOLESKY) return Routine::cholesky;
  if (routine == HETRA_LU) return Routine::lu;
  if (routine != HETRA_QR) c::refuse(fmt::format("{} is not a routine", routine));
  return Routine::qr;
}

// A vector is one column.
void with_matrix(const hetra_buffer* a, const auto& use) {
  c::for_floating_type(c::type_of(a, "the matrix"), [&]<class T>(T /*zero*/) {
    use(Matrix<T>{c::buffer_of<T, 2>(a, "the matrix")});
  });
}

template <class T>
hetra_factors::Solve solving_with(auto factors) {
  return
      [=](const hetra_buffer* b) { factors.solve({c::buffer_of<T, 2>(b, "the right-hand side")}); };
}

}  // namespace
}  // namespace hetra::dense

hetra_status hetra_distribute_matrix(hetra_runtime* runtime, int routine, const hetra_buffer* a) {
  using namespace hetra::dense;
  return c::guarded(__func__, [&] {
    const auto solver = c::kept_with<Solver>(runtime);
    with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
      const Problem problem{routine_of(routine), matrix.rows(), matrix.cols(),
                            sizeof(std::abs(T{})) == sizeof(float), !Real<T>};
      c::runtime_of(runtime).distribute(matrix.columns, solver.ownership_for(problem),
                                        {"hetra_distribute_matrix"});
    });
  });
}

hetra_status hetra_factorise(hetra_runtime* runtime, int routine, const hetra_buffer* a,
                             hetra_factors** factors) {
  using namespace hetra::dense;
  return c::guarded(__func__, [&] {
    hetra_factors*& made = c::cleared(factors, "the place for the factors");
    const auto solver = c::kept_with<Solver>(runtime);
    const Routine chosen = routine_of(routine);
    hetra_factors::Solve solve;
    with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
      if (chosen == Routine::cholesky) solve = solving_with<T>(solver.cholesky(matrix));
      if (chosen == Routine::lu) solve = solving_with<T>(solver.lu(matrix));
      if (chosen == Routine::qr) solve = solving_with<T>(solver.qr(matrix));
    });
    made = new hetra_factors{{runtime, std::move(solve)}};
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
    with_matrix(
        a, [solver = c::kept_with<Solver>(runtime)](const auto& matrix) { solver.invert(matrix); });
  });
}

void hetra_free_factors(hetra_factors* factors) { delete factors; }
