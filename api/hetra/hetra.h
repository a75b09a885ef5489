/* Hetra for C99: docs/c.md. Link hetra::hetra, and hetra::dense or hetra::sparse for a solver. */
#ifndef HETRA_HETRA_H
#define HETRA_HETRA_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors. A call that fails sets the handle that it was to make to NULL. */

typedef enum hetra_status {
  HETRA_OK,
  HETRA_USAGE_ERROR, /* a wrong argument or option, or a broken rule */
  HETRA_TASK_FAILED, /* a body did not return 0 */
  HETRA_CANCELLED,
  HETRA_DEVICE_ERROR,
  HETRA_RANK_ERROR, /* a failure on one rank, or programs that differ */
  HETRA_FILE_ERROR,
  HETRA_OUT_OF_MEMORY,
  HETRA_NO_SOLUTION, /* a factorisation broke down, or a solver did not converge */
  HETRA_OTHER_ERROR
} hetra_status;

/* That of the calling thread's last failure. It lasts until the thread's next one. */
const char* hetra_error_message(void);
/* For a body that gives up: return hetra_fail("the pivot is zero"); */
hetra_status hetra_fail(const char* message);

/* The runtime. Any thread may use it, and so may a task that has only CPU code. */

typedef struct hetra_runtime hetra_runtime;

/* Reads the HETRA_* variables, and takes the --hetra-* flags out of the arguments, if there are
 * any. */
hetra_status hetra_start(hetra_runtime** runtime, int* argc, char** argv);
/* The same on the ranks of MPI_Comm_c2f(comm), for a program that has started MPI. */
hetra_status hetra_start_on(hetra_runtime** runtime, int* argc, char** argv, int communicator);
/* Waits as hetra_wait does, and frees the runtime whatever that returns. */
hetra_status hetra_stop(hetra_runtime* runtime);
/* Waits for all tasks so far, hands wrapped memory back, and reports the earliest failure. */
hetra_status hetra_wait(hetra_runtime* runtime);
/* These give -1 for NULL. */
int hetra_rank(const hetra_runtime* runtime);
int hetra_ranks(const hetra_runtime* runtime);
double hetra_seconds(const hetra_runtime* runtime);

/* Buffers have 1 to 3 dimensions, of which the last is contiguous. */

typedef struct hetra_buffer hetra_buffer;

typedef int hetra_type; /* one of these, or HETRA_BYTES(sizeof(struct particle)) */
enum {
  HETRA_INT32 = -1,
  HETRA_INT64 = -2,
  HETRA_FLOAT = -3,
  HETRA_DOUBLE = -4,
  HETRA_FLOAT_COMPLEX = -5,
  HETRA_DOUBLE_COMPLEX = -6
};
#define HETRA_BYTES(size) ((hetra_type)(size))

/* The indices from `lo` up to but not including `hi`. */
typedef struct hetra_box {
  int dimensions;
  int64_t lo[3];
  int64_t hi[3];
} hetra_box;

/* Its elements are undefined until a task writes them. */
hetra_status hetra_allocate(hetra_runtime* runtime, hetra_type type, int dimensions,
                            const int64_t* extent, hetra_buffer** buffer);
/* Until the next wait, only tasks may touch `data`. `strides` has the distance in elements along
   each dimension but the last, or is NULL for a dense array. */
hetra_status hetra_wrap(hetra_runtime* runtime, void* data, hetra_type type, int dimensions,
                        const int64_t* extent, const int64_t* strides, hetra_buffer** buffer);
/* Its indices start at 0. */
hetra_status hetra_slice(const hetra_buffer* buffer, const hetra_box* box, hetra_buffer** slice);
/* From now on, this handle's first element has these indices. */
hetra_status hetra_renumber(hetra_buffer* buffer, const int64_t* first);
/* It never waits: the data lasts as long as its tasks and slices. Each free takes NULL too. */
void hetra_free_buffer(hetra_buffer* buffer);

/* The arguments of tasks and launches. */

typedef enum hetra_mode {
  HETRA_IN,
  HETRA_OUT,       /* what it leaves unwritten keeps its value */
  HETRA_OVERWRITE, /* it writes every element */
  HETRA_INOUT,
  HETRA_COMMUTE, /* like HETRA_INOUT, but such tasks run in any order */
  /* The body gets a private copy that starts at the identity, and is combined into the buffer. */
  HETRA_SUM,
  HETRA_PRODUCT,
  HETRA_MINIMUM,
  HETRA_MAXIMUM,
  HETRA_REDUCE,  /* by a hetra_reduction */
  HETRA_SCRATCH, /* temporary memory of the buffer's type and extent */
  HETRA_VALUE,   /* a copy of one element */
  /* Added to one of the first five: only the task's children touch the data. */
  HETRA_WEAK = 16
} hetra_mode;

typedef struct hetra_reduction {
  void (*combine)(void* element, const void* term); /* associative and commutative */
  const void* identity;
} hetra_reduction;

/* What a chunk of a launch touches: along each dimension its own indices, and so many below and
   above. HETRA_ALL is all the way, as for each dimension that the launch does not have. */
typedef struct hetra_footprint {
  int64_t below[3];
  int64_t above[3];
  /* If it is set, this decides instead. `context` must last until the launch has ended. */
  void (*function)(const hetra_box* chunk, const void* context, hetra_box* touched);
  const void* context;
} hetra_footprint;
#define HETRA_ALL INT64_MAX
#define HETRA_HALO(width) \
  (&(const hetra_footprint){{width, width, width}, {width, width, width}, 0, 0})

typedef struct hetra_argument {
  int mode;
  hetra_type type; /* of a value */
  const hetra_buffer* buffer;
  const void* value;                /* or the hetra_reduction */
  const hetra_footprint* footprint; /* only in a launch; NULL: all of the buffer */
} hetra_argument;

static inline hetra_argument hetra_use(const hetra_buffer* buffer, int mode) {
  const hetra_argument argument = {mode, 0, buffer, 0, 0};
  return argument;
}
static inline hetra_argument hetra_use_near(const hetra_buffer* buffer, int mode,
                                            const hetra_footprint* footprint) {
  const hetra_argument argument = {mode, 0, buffer, 0, footprint};
  return argument;
}
static inline hetra_argument hetra_reduce(const hetra_buffer* buffer, const hetra_reduction* how) {
  const hetra_argument argument = {HETRA_REDUCE, 0, buffer, how, 0};
  return argument;
}
static inline hetra_argument hetra_value(const void* value, hetra_type type) {
  const hetra_argument argument = {HETRA_VALUE, type, 0, value, 0};
  return argument;
}

/* An argument where a body runs. Element (i, j) lies (i - first[0]) * stride[0] + (j - first[1])
   elements after `data`. A value has no dimensions, and for a weak access `data` is a hetra_buffer
   that lasts as long as the body. */
typedef struct hetra_view {
  void* data;     /* host memory, CUDA device memory, or a cl_mem */
  int64_t offset; /* of the first element in a cl_mem; else 0 */
  hetra_type type;
  int dimensions;
  int64_t extent[3];
  int64_t stride[3];
  int64_t first[3];
  void* hold; /* Hetra's, between hetra_acquire and hetra_release */
} hetra_view;

/* Tasks and launches. */

typedef struct hetra_call {
  const hetra_view* arguments;
  int count;
  hetra_box chunk; /* of a launch */
  void* queue;     /* a cudaStream_t or a cl_command_queue */
  hetra_runtime* runtime;
} hetra_call;

/* Returns 0 unless it fails. That for a device only enqueues its work. */
typedef int (*hetra_body)(const hetra_call* call);

/* A device is left out if there is no code for it. */
typedef struct hetra_code {
  const char* name;
  hetra_body cpu;
  hetra_body cuda;
  hetra_body opencl;
  /* For a launch, in place of `opencl`: an OpenCL C kernel that takes the arguments in order. */
  const char* opencl_source;
  const char* opencl_entry;
} hetra_code;

typedef struct hetra_hints {
  int priority;
  double flops; /* of the whole task or launch; both 0: unknown */
  double bytes;
  const char* devices; /* as for --devices; NULL: any */
} hetra_hints;

typedef struct hetra_future hetra_future;

/* Runs the code once its data is ready. It copies all that it is given. `hints` and `future` may be
   NULL. hetra_submit(runtime, &code, count, arguments, hints, &future) */
#define hetra_submit(...) hetra_submit_from(__FILE__, __LINE__, __VA_ARGS__)
hetra_status hetra_submit_from(const char* file, int line, hetra_runtime* runtime,
                               const hetra_code* code, int count, const hetra_argument* arguments,
                               const hetra_hints* hints, hetra_future** future);
/* Runs it on chunks of `range`, shared among cores, devices and ranks. No iteration may touch what
   another writes. hetra_launch(runtime, &code, &range, count, arguments, hints, &future) */
#define hetra_launch(...) hetra_launch_from(__FILE__, __LINE__, __VA_ARGS__)
hetra_status hetra_launch_from(const char* file, int line, hetra_runtime* runtime,
                               const hetra_code* code, const hetra_box* range, int count,
                               const hetra_argument* arguments, const hetra_hints* hints,
                               hetra_future** future);

/* Waits for that task alone, and reports its failure. */
hetra_status hetra_get(hetra_future* future);
hetra_status hetra_ready(const hetra_future* future, int* is_ready);
/* It is skipped if it has not started, and so is what reads its output. */
hetra_status hetra_cancel(hetra_future* future, int* is_cancelled);
void hetra_free_future(hetra_future* future);

/* Waits for what that access depends on. Tasks that conflict with it wait for hetra_release. */
hetra_status hetra_acquire(hetra_runtime* runtime, const hetra_buffer* buffer, int mode,
                           hetra_view* view);
void hetra_release(hetra_view* view);

/* Ranks. Once a buffer is distributed, all make the same calls: docs/ranks.md. */

typedef struct hetra_portion {
  hetra_box box;
  int rank;
} hetra_portion;

/* The portions cover the buffer. Without any, each rank gets a run of the first dimension. */
hetra_status hetra_distribute(hetra_runtime* runtime, const hetra_buffer* buffer, int count,
                              const hetra_portion* portions);
/* As hetra_acquire, but the view is empty on all ranks but `root`. */
hetra_status hetra_acquire_on(hetra_runtime* runtime, const hetra_buffer* buffer, int mode,
                              int root, hetra_view* view);

/* Dense matrices, in hetra::dense. They are stored as for LAPACK: a buffer's first index is the
 * column. */

typedef struct hetra_factors hetra_factors;
typedef enum hetra_routine { HETRA_CHOLESKY, HETRA_LU, HETRA_QR } hetra_routine;

/* Deals the matrix to the ranks as suits the routine. */
hetra_status hetra_distribute_matrix(hetra_runtime* runtime, int routine, const hetra_buffer* a);
/* Submits a factorisation in place; Cholesky's is of the lower triangle. A later wait reports a
 * breakdown. */
hetra_status hetra_factorise(hetra_runtime* runtime, int routine, const hetra_buffer* a,
                             hetra_factors** factors);
/* Submits what overwrites a vector, or each column, with its solution; for QR, by least squares. */
hetra_status hetra_solve(const hetra_factors* factors, const hetra_buffer* b);
hetra_status hetra_invert(hetra_runtime* runtime, const hetra_buffer* a);
void hetra_free_factors(hetra_factors* factors);

/* Sparse matrices, in hetra::sparse. */

typedef struct hetra_sparse hetra_sparse;

/* Compressed rows, each in order of increasing column. */
typedef struct hetra_csr {
  hetra_type type;
  int32_t rows;
  int32_t cols;
  int32_t base;          /* what `starts` and `columns` count from: 0 or 1 */
  const int64_t* starts; /* rows + 1 of them */
  const int32_t* columns;
  const void* values;
} hetra_csr;

/* What is NULL or 0 is chosen for the matrix. */
typedef struct hetra_solving {
  const char* method;         /* cg, bicgstab or gmres */
  const char* preconditioner; /* none, jacobi, ilu or amg */
  double tolerance;           /* for |b - A x| / |b| */
  int64_t max_iterations;
} hetra_solving;

typedef struct hetra_convergence {
  int64_t iterations;
  double residual;
} hetra_convergence;

/* It copies the arrays. */
hetra_status hetra_make_sparse(hetra_runtime* runtime, const hetra_csr* csr, hetra_sparse** matrix);
/* Submits y = A x. */
hetra_status hetra_multiply(const hetra_sparse* matrix, const hetra_buffer* x,
                            const hetra_buffer* y);
/* Returns when x holds the last iterate. `how` and `result` may be NULL. One thread at a time may
 * solve with a matrix. */
hetra_status hetra_solve_sparse(hetra_sparse* matrix, const hetra_buffer* b, const hetra_buffer* x,
                                const hetra_solving* how, hetra_convergence* result);
void hetra_free_sparse(hetra_sparse* matrix);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#endif
