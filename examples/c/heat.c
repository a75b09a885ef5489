/* Heat spreads in a plate. The footprints let Hetra share each step among the CPU, OpenCL devices
   and the ranks of mpirun, and run several steps on one tile while that is in the cache. */
#include <hetra/hetra.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 514, steps = 60 };
static const double pi = 3.14159265358979323846;

static void require(hetra_status status) {
  if (status == HETRA_OK) return;
  fprintf(stderr, "%s\n", hetra_error_message());
  exit(EXIT_FAILURE);
}

/* Each step makes this pattern smaller by a known factor. */
static double pattern(int64_t i, int64_t j) {
  return sin(pi * (double)i / (n - 1)) * sin(pi * (double)j / (n - 1));
}

static int begin(const hetra_call* call) {
  const hetra_view* u = &call->arguments[0];
  for (int64_t i = call->chunk.lo[0]; i < call->chunk.hi[0]; ++i) {
    for (int64_t j = call->chunk.lo[1]; j < call->chunk.hi[1]; ++j)
      ((double*)u->data)[i * u->stride[0] + j] = pattern(i, j);
  }
  return 0;
}

static int step(const hetra_call* call) {
  const hetra_view* from = &call->arguments[0];
  const hetra_view* to = &call->arguments[1];
  const double rate = *(const double*)call->arguments[2].data;
  const int64_t down = from->stride[0];
  for (int64_t i = call->chunk.lo[0]; i < call->chunk.hi[0]; ++i) {
    const double* u = (const double*)from->data + i * down;
    double* v = (double*)to->data + i * to->stride[0];
    for (int64_t j = call->chunk.lo[1]; j < call->chunk.hi[1]; ++j)
      v[j] = u[j] + rate * (u[j - down] + u[j + down] + u[j - 1] + u[j + 1] - 4 * u[j]);
  }
  return 0;
}

static const char step_in_opencl[] =
    "__kernel void step_plate(__global const double* u, __global double* v, double rate, int n) {\n"
    "  const size_t at = get_global_id(1) * n + get_global_id(0);\n"
    "  v[at] = u[at] + rate * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 4 * u[at]);\n"
    "}\n";

static int compare(const hetra_call* call) {
  const hetra_view* u = &call->arguments[0];
  const double factor = *(const double*)call->arguments[1].data;
  double* error = call->arguments[2].data;
  for (int64_t i = call->chunk.lo[0]; i < call->chunk.hi[0]; ++i) {
    for (int64_t j = call->chunk.lo[1]; j < call->chunk.hi[1]; ++j)
      *error += fabs(((const double*)u->data)[i * u->stride[0] + j] - factor * pattern(i, j));
  }
  return 0;
}

int main(int argc, char** argv) {
  const hetra_code beginning = {.name = "begin", .cpu = begin};
  const hetra_code stepping = {
      .name = "step", .cpu = step, .opencl_source = step_in_opencl, .opencl_entry = "step_plate"};
  const hetra_code comparing = {.name = "compare", .cpu = compare};
  const hetra_box plate = {2, {0, 0}, {n, n}};
  const hetra_box interior = {2, {1, 1}, {n - 1, n - 1}};
  const double rate = 0.2;
  const int32_t side = n;

  hetra_runtime* rt;
  hetra_buffer* u[2];
  require(hetra_start(&rt, &argc, argv));
  for (int k = 0; k < 2; ++k) {
    require(hetra_allocate(rt, HETRA_DOUBLE, 2, plate.hi, &u[k]));
    require(hetra_distribute(rt, u[k], 0, NULL));
    const hetra_argument own = hetra_use_near(u[k], HETRA_OVERWRITE, HETRA_HALO(0));
    require(hetra_launch(rt, &beginning, &plate, 1, &own, NULL, NULL));
  }
  for (int k = 0; k < steps; ++k) {
    const hetra_argument arguments[] = {
        hetra_use_near(u[k % 2], HETRA_IN, HETRA_HALO(1)),
        hetra_use_near(u[1 - k % 2], HETRA_OVERWRITE, HETRA_HALO(0)),
        hetra_value(&rate, HETRA_DOUBLE), hetra_value(&side, HETRA_INT32)};
    require(hetra_launch(rt, &stepping, &interior, 4, arguments, NULL, NULL));
  }

  const double factor = pow(1 - 4 * rate * (1 - cos(pi / (n - 1))), steps);
  double error = 0;
  hetra_buffer* sum;
  require(hetra_wrap(rt, &error, HETRA_DOUBLE, 1, (int64_t[]){1}, NULL, &sum));
  const hetra_argument arguments[] = {hetra_use_near(u[steps % 2], HETRA_IN, HETRA_HALO(0)),
                                      hetra_value(&factor, HETRA_DOUBLE),
                                      hetra_use(sum, HETRA_SUM)};
  require(hetra_launch(rt, &comparing, &plate, 3, arguments, NULL, NULL));
  require(hetra_wait(rt));
  if (hetra_rank(rt) == 0) printf("it differs from the exact decay by %.1e in all\n", error);

  hetra_free_buffer(sum);
  hetra_free_buffer(u[0]);
  hetra_free_buffer(u[1]);
  require(hetra_stop(rt));
  return error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
