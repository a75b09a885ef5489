/* A Cholesky factorisation by tiles. Each task says which tiles it reads and writes, and Hetra runs
   those at the same time that can. */
#include <hetra/hetra.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { tile = 48, tiles = 6, n = tile * tiles };

static void require(hetra_status status) {
  if (status == HETRA_OK) return;
  fprintf(stderr, "%s\n", hetra_error_message());
  exit(EXIT_FAILURE);
}

static double* row_of(const hetra_call* call, int argument, int64_t row) {
  const hetra_view* view = &call->arguments[argument];
  return (double*)view->data + row * view->stride[0];
}

static double dot(const double* x, const double* y, int count) {
  double sum = 0;
  for (int k = 0; k < count; ++k) sum += x[k] * y[k];
  return sum;
}

static int factorise(const hetra_call* call) {
  for (int i = 0; i < tile; ++i) {
    double* row = row_of(call, 0, i);
    for (int j = 0; j < i; ++j) {
      const double* above = row_of(call, 0, j);
      row[j] = (row[j] - dot(row, above, j)) / above[j];
    }
    const double square = row[i] - dot(row, row, i);
    if (!(square > 0)) return hetra_fail("the matrix is not positive definite");
    row[i] = sqrt(square);
  }
  return 0;
}

static int solve(const hetra_call* call) {
  for (int i = 0; i < tile; ++i) {
    double* row = row_of(call, 1, i);
    for (int j = 0; j < tile; ++j) {
      const double* factor = row_of(call, 0, j);
      row[j] = (row[j] - dot(row, factor, j)) / factor[j];
    }
  }
  return 0;
}

static int update(const hetra_call* call) {
  for (int i = 0; i < tile; ++i) {
    for (int j = 0; j < tile; ++j)
      row_of(call, 2, i)[j] -= dot(row_of(call, 0, i), row_of(call, 1, j), tile);
  }
  return 0;
}

static void submit_cholesky(hetra_runtime* rt, hetra_buffer* a[tiles][tiles]) {
  const hetra_code factorising = {.name = "factorise", .cpu = factorise};
  const hetra_code solving = {.name = "solve", .cpu = solve};
  const hetra_code updating = {.name = "update", .cpu = update};
  const hetra_hints urgent = {.priority = 1};
  for (int k = 0; k < tiles; ++k) {
    const hetra_argument diagonal = hetra_use(a[k][k], HETRA_INOUT);
    require(hetra_submit(rt, &factorising, 1, &diagonal, &urgent, NULL));
    for (int i = k + 1; i < tiles; ++i) {
      const hetra_argument two[] = {hetra_use(a[k][k], HETRA_IN), hetra_use(a[i][k], HETRA_INOUT)};
      require(hetra_submit(rt, &solving, 2, two, &urgent, NULL));
      for (int j = k + 1; j <= i; ++j) {
        const hetra_argument three[] = {hetra_use(a[i][k], HETRA_IN), hetra_use(a[j][k], HETRA_IN),
                                        hetra_use(a[i][j], HETRA_INOUT)};
        require(hetra_submit(rt, &updating, 3, three, NULL, NULL));
      }
    }
  }
}

static double element(int i, int j) { return 1.0 / (1 + abs(i - j)) + (i == j ? 10 : 0); }

int main(int argc, char** argv) {
  static double matrix[n][n];
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) matrix[i][j] = element(i, j);
  }

  hetra_runtime* rt;
  hetra_buffer* whole;
  hetra_buffer* a[tiles][tiles];
  require(hetra_start(&rt, &argc, argv));
  require(hetra_wrap(rt, matrix, HETRA_DOUBLE, 2, (int64_t[]){n, n}, NULL, &whole));
  for (int64_t i = 0; i < tiles; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      const hetra_box box = {2, {i * tile, j * tile}, {(i + 1) * tile, (j + 1) * tile}};
      require(hetra_slice(whole, &box, &a[i][j]));
    }
  }
  submit_cholesky(rt, a);
  for (int i = 0; i < tiles; ++i) {
    for (int j = 0; j <= i; ++j) hetra_free_buffer(a[i][j]);
  }
  hetra_free_buffer(whole);
  require(hetra_stop(rt));

  double error = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) error += fabs(dot(matrix[i], matrix[j], j + 1) - element(i, j));
  }
  printf("the factors' product differs by %.1e in all\n", error);
  return error < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
