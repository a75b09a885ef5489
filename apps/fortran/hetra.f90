! Hetra for Fortran 2008: docs/fortran.md.
module hetra
  use hetra_solvers
  use hetra_tasks
  use hetra_of_int32
  use hetra_of_int64
  use hetra_of_float
  use hetra_of_double
  use hetra_of_float_complex
  use hetra_of_double_complex
  implicit none
  private

  public :: HETRA_OK, HETRA_USAGE_ERROR, HETRA_TASK_FAILED, HETRA_CANCELLED, HETRA_DEVICE_ERROR, &
    HETRA_RANK_ERROR, HETRA_FILE_ERROR, HETRA_OUT_OF_MEMORY, HETRA_NO_SOLUTION, HETRA_OTHER_ERROR
  public :: hetra_error_message, hetra_fail, hetra_free
  public :: hetra_runtime, hetra_start, hetra_stop, hetra_wait, hetra_rank, hetra_ranks, &
    hetra_seconds

  public :: HETRA_INT32, HETRA_INT64, HETRA_FLOAT, HETRA_DOUBLE, HETRA_FLOAT_COMPLEX, &
    HETRA_DOUBLE_COMPLEX
  public :: hetra_buffer, hetra_wrap, hetra_allocate, hetra_slice, hetra_distribute
  public :: hetra_view, hetra_acquire, hetra_release

  public :: HETRA_IN, HETRA_OUT, HETRA_OVERWRITE, HETRA_INOUT, HETRA_COMMUTE, HETRA_SUM, &
    HETRA_PRODUCT, HETRA_MINIMUM, HETRA_MAXIMUM, HETRA_SCRATCH, HETRA_WEAK, HETRA_ALL
  public :: hetra_argument, hetra_use, hetra_reduce, hetra_value
  public :: hetra_code, hetra_body, hetra_submit, hetra_launch
  public :: hetra_call, hetra_array, hetra_scalar, hetra_lower, hetra_upper, hetra_view_of, &
    hetra_runtime_of, hetra_buffer_of
  public :: hetra_future, hetra_get, hetra_ready, hetra_cancel

  public :: HETRA_CHOLESKY, HETRA_LU, HETRA_QR
  public :: hetra_factors, hetra_distribute_matrix, hetra_factorise, hetra_solve, hetra_invert
  public :: hetra_sparse, hetra_make_sparse, hetra_multiply, hetra_solve_sparse
end module
