// LAPACK's own symbols: its tests of the arguments, and the way on to the next library.
//
// Fortran passes the length of a letter after the other arguments. Callers in C often leave it out,
// so it is never read here.
#include <cctype>
#include <initializer_list>
#include <string>

#include "routines.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): a program may replace it with its own
extern "C" void xerbla_(const char* name, const int* argument, std::size_t length);

namespace hetra::lapack {
namespace {

using Int = const int*;
using Letter = const char*;

template <std::size_t Size>
struct Name {
  constexpr Name(const char (&given)[Size]) { std::copy_n(given, Size, text); }
  char text[Size]{};
};

template <char Type, Name Routine, class... Arguments>
void call_next(Arguments... arguments) {
  static void* const routine = next_routine((Type + std::string(Routine.text) + '_').c_str());
  reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
}

bool is_one_of(Letter letter, std::string_view upper_case) {
  // Clearing this bit makes a letter upper case, in any locale.
  return upper_case.find(static_cast<char>(*letter & ~0x20)) != std::string_view::npos;
}

dense::Triangle triangle_of(Letter uplo) {
  return is_one_of(uplo, "U") ? dense::Triangle::upper : dense::Triangle::lower;
}

bool holds(Int ld, int rows) { return *ld >= std::max(1, rows); }

struct Rule {
  int argument;  // counted from 1
  bool is_met;
};

template <class T, char Type>
class Exports {
 public:
  static void potrf(Letter uplo, Int n, T* a, Int lda, int* info) {
    if (!accepts("POTRF", info, {{1, is_one_of(uplo, "UL")}, {2, *n >= 0}, {4, holds(lda, *n)}}))
      return;
    const Array<T> matrix{a, *n, *n, *lda};
    if (!took(On::posv(triangle_of(uplo), matrix, On::none(matrix)), info))
      call_next<Type, "potrf">(uplo, n, a, lda, info, one_letter);
  }

  static void potrs(Letter uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int* info) {
    if (!accepts_definite("POTRS", uplo, n, nrhs, lda, ldb, info)) return;
    if (!took(On::potrs(triangle_of(uplo), {a, *n, *n, *lda}, {b, *n, *nrhs, *ldb}), info))
      call_next<Type, "potrs">(uplo, n, nrhs, a, lda, b, ldb, info, one_letter);
  }

  static void posv(Letter uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int* info) {
    if (!accepts_definite("POSV ", uplo, n, nrhs, lda, ldb, info)) return;
    if (!took(On::posv(triangle_of(uplo), {a, *n, *n, *lda}, {b, *n, *nrhs, *ldb}), info))
      call_next<Type, "posv">(uplo, n, nrhs, a, lda, b, ldb, info, one_letter);
  }

  static void getrf(Int m, Int n, T* a, Int lda, int* pivots, int* info) {
    if (!accepts("GETRF", info, {{1, *m >= 0}, {2, *n >= 0}, {4, holds(lda, *m)}})) return;
    const Array<T> matrix{a, *m, *n, *lda};
    if (!took(On::gesv(matrix, pivots, On::none(matrix)), info))
      call_next<Type, "getrf">(m, n, a, lda, pivots, info);
  }

  static void getrs(Letter trans, Int n, Int nrhs, T* a, Int lda, Int pivots, T* b, Int ldb,
                    int* info) {
    if (!accepts("GETRS", info,
                 {{1, is_one_of(trans, "NTC")},
                  {2, *n >= 0},
                  {3, *nrhs >= 0},
                  {5, holds(lda, *n)},
                  {8, holds(ldb, *n)}}))
      return;
    using enum dense::Operation;
    const dense::Operation operation = is_one_of(trans, "N")   ? none
                                       : is_one_of(trans, "T") ? transpose
                                                               : adjoint;
    if (!took(On::getrs(operation, {a, *n, *n, *lda}, pivots, {b, *n, *nrhs, *ldb}), info))
      call_next<Type, "getrs">(trans, n, nrhs, a, lda, pivots, b, ldb, info, one_letter);
  }

  static void gesv(Int n, Int nrhs, T* a, Int lda, int* pivots, T* b, Int ldb, int* info) {
    if (!accepts("GESV ", info,
                 {{1, *n >= 0}, {2, *nrhs >= 0}, {4, holds(lda, *n)}, {7, holds(ldb, *n)}}))
      return;
    // OpenBLAS would skip the factorisation too.
    if (*nrhs == 0) return getrf(n, n, a, lda, pivots, info);
    if (!took(On::gesv({a, *n, *n, *lda}, pivots, {b, *n, *nrhs, *ldb}), info))
      call_next<Type, "gesv">(n, nrhs, a, lda, pivots, b, ldb, info);
  }

  static void getri(Int n, T* a, Int lda, Int pivots, T* work, Int lwork, int* info) {
    if (!accepts("GETRI", info, {{1, *n >= 0}, {3, holds(lda, *n)}, {6, is_enough(lwork, *n)}}))
      return;
    with_workspace(
        lwork, info, [&] { return On::getri({a, *n, *n, *lda}, pivots); },
        [&](Int size, int* status) {
          call_next<Type, "getri">(n, a, lda, pivots, work, size, status);
        });
  }

  static void geqrf(Int m, Int n, T* a, Int lda, T* tau, T* work, Int lwork, int* info) {
    if (!accepts("GEQRF", info,
                 {{1, *m >= 0},
                  {2, *n >= 0},
                  {4, holds(lda, *m)},
                  {7, is_enough(lwork, *m > 0 ? *n : 0)}}))
      return;
    with_workspace(
        lwork, info, [&] { return On::geqrf({a, *m, *n, *lda}, tau); },
        [&](Int size, int* status) {
          call_next<Type, "geqrf">(m, n, a, lda, tau, work, size, status);
        });
  }

  static void gels(Letter trans, Int m, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, T* work,
                   Int lwork, int* info) {
    const Index shorter = std::min(*m, *n);
    const int longer = std::max(*m, *n);
    if (!accepts("GELS ", info,
                 {{1, is_one_of(trans, std::is_floating_point_v<T> ? "NT" : "NC")},
                  {2, *m >= 0},
                  {3, *n >= 0},
                  {4, *nrhs >= 0},
                  {6, holds(lda, *m)},
                  {8, holds(ldb, longer)}}))
      return;
    const auto next = [&](Int size, int* status) {
      call_next<Type, "gels">(trans, m, n, nrhs, a, lda, b, ldb, work, size, status, one_letter);
    };
    // This error also reports the size that is needed.
    if (!is_enough(lwork, shorter + std::max<Index>(shorter, *nrhs))) return next(lwork, info);
    with_workspace(
        lwork, info,
        [&] {
          return On::gels(!is_one_of(trans, "N"), {a, *m, *n, *lda}, {b, longer, *nrhs, *ldb});
        },
        next);
  }

 private:
  using On = Routines<T>;
  static constexpr std::size_t one_letter = 1;
  static constexpr int query = -1;

  static bool is_enough(Int lwork, Index least) {
    return *lwork == query || *lwork >= std::max<Index>(1, least);
  }

  static bool accepts(const char* routine, int* info, std::initializer_list<Rule> rules) {
    const Rule* const broken = std::ranges::find(rules, false, &Rule::is_met);
    *info = broken == rules.end() ? 0 : -broken->argument;
    if (broken == rules.end()) return true;
    const std::string name = static_cast<char>(Type & ~0x20) + std::string(routine);
    xerbla_(name.c_str(), &broken->argument, name.size());
    return false;
  }

  static bool accepts_definite(const char* routine, Letter uplo, Int n, Int nrhs, Int lda, Int ldb,
                               int* info) {
    return accepts(routine, info,
                   {{1, is_one_of(uplo, "UL")},
                    {2, *n >= 0},
                    {3, *nrhs >= 0},
                    {5, holds(lda, *n)},
                    {7, holds(ldb, *n)}});
  }

  static bool took(std::optional<int> result, int* info) {
    *info = result.value_or(0);
    return result.has_value();
  }

  // Hetra needs no workspace, but any call may go to the next library. So that one says what size
  // is best, both for a query and in work[0] after a call.
  static void with_workspace(Int lwork, int* info, const auto& own, const auto& next) {
    if (*lwork == query || !took(own(), info)) return next(lwork, info);
    int status = 0;
    next(&query, &status);
  }
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define EXPORT(T, x, type)                                                                   \
  void x##potrf_(Letter uplo, Int n, T* a, Int lda, int* info) {                             \
    Exports<T, type>::potrf(uplo, n, a, lda, info);                                          \
  }                                                                                          \
  void x##potrs_(Letter uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int* info) {    \
    Exports<T, type>::potrs(uplo, n, nrhs, a, lda, b, ldb, info);                            \
  }                                                                                          \
  void x##posv_(Letter uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int* info) {     \
    Exports<T, type>::posv(uplo, n, nrhs, a, lda, b, ldb, info);                             \
  }                                                                                          \
  void x##getrf_(Int m, Int n, T* a, Int lda, int* pivots, int* info) {                      \
    Exports<T, type>::getrf(m, n, a, lda, pivots, info);                                     \
  }                                                                                          \
  void x##getrs_(Letter trans, Int n, Int nrhs, T* a, Int lda, Int pivots, T* b, Int ldb,    \
                 int* info) {                                                                \
    Exports<T, type>::getrs(trans, n, nrhs, a, lda, pivots, b, ldb, info);                   \
  }                                                                                          \
  void x##gesv_(Int n, Int nrhs, T* a, Int lda, int* pivots, T* b, Int ldb, int* info) {     \
    Exports<T, type>::gesv(n, nrhs, a, lda, pivots, b, ldb, info);                           \
  }                                                                                          \
  void x##getri_(Int n, T* a, Int lda, Int pivots, T* work, Int lwork, int* info) {          \
    Exports<T, type>::getri(n, a, lda, pivots, work, lwork, info);                           \
  }                                                                                          \
  void x##geqrf_(Int m, Int n, T* a, Int lda, T* tau, T* work, Int lwork, int* info) {       \
    Exports<T, type>::geqrf(m, n, a, lda, tau, work, lwork, info);                           \
  }                                                                                          \
  void x##gels_(Letter trans, Int m, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, T* work, \
                Int lwork, int* info) {                                                      \
    Exports<T, type>::gels(trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info);            \
  }

extern "C" {
EXPORT(float, s, 's')
EXPORT(double, d, 'd')
EXPORT(std::complex<float>, c, 'c')
EXPORT(std::complex<double>, z, 'z')
}
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace hetra::lapack
