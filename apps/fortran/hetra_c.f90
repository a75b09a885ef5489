! hetra.h as Fortran sees it. Dimensions are in C's order here, with the contiguous one last.
module hetra_c
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(C)
    enumerator :: HETRA_OK, HETRA_USAGE_ERROR, HETRA_TASK_FAILED, HETRA_CANCELLED, &
      HETRA_DEVICE_ERROR, HETRA_RANK_ERROR, HETRA_FILE_ERROR, HETRA_OUT_OF_MEMORY, &
      HETRA_NO_SOLUTION, HETRA_OTHER_ERROR
  end enum
  enum, bind(C)
    enumerator :: HETRA_INT32 = -1, HETRA_INT64 = -2, HETRA_FLOAT = -3, HETRA_DOUBLE = -4, &
      HETRA_FLOAT_COMPLEX = -5, HETRA_DOUBLE_COMPLEX = -6
  end enum
  enum, bind(C)
    enumerator :: HETRA_IN, HETRA_OUT, HETRA_OVERWRITE, HETRA_INOUT, HETRA_COMMUTE, HETRA_SUM, &
      HETRA_PRODUCT, HETRA_MINIMUM, HETRA_MAXIMUM, mode_reduce, HETRA_SCRATCH, mode_value, &
      HETRA_WEAK = 16
  end enum
  enum, bind(C)
    enumerator :: HETRA_CHOLESKY, HETRA_LU, HETRA_QR
  end enum

  type, bind(C) :: c_box
    integer(c_int) :: dimensions = 0
    integer(c_int64_t) :: lo(3) = 0, hi(3) = 0
  end type
  type, bind(C) :: c_portion
    type(c_box) :: box
    integer(c_int) :: rank
  end type
  type, bind(C) :: c_reduction
    type(c_funptr) :: combine = c_null_funptr
    type(c_ptr) :: identity = c_null_ptr
  end type
  type, bind(C) :: c_footprint
    integer(c_int64_t) :: below(3) = 0, above(3) = 0
    type(c_funptr) :: decide = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type
  type, bind(C) :: c_argument
    integer(c_int) :: mode = HETRA_IN, element = 0
    type(c_ptr) :: buffer = c_null_ptr, value = c_null_ptr, footprint = c_null_ptr
  end type
  type, bind(C) :: hetra_view
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: offset = 0
    integer(c_int) :: element = 0, dimensions = 0
    integer(c_int64_t) :: extent(3) = 0, stride(3) = 0, first(3) = 0
    type(c_ptr) :: hold = c_null_ptr
  end type
  type, bind(C) :: hetra_call
    type(c_ptr) :: arguments
    integer(c_int) :: count
    type(c_box) :: chunk
    type(c_ptr) :: queue, runtime
  end type
  type, bind(C) :: c_code
    type(c_ptr) :: name = c_null_ptr
    type(c_funptr) :: cpu = c_null_funptr, cuda = c_null_funptr, opencl = c_null_funptr
    type(c_ptr) :: opencl_source = c_null_ptr, opencl_entry = c_null_ptr
  end type
  type, bind(C) :: c_hints
    integer(c_int) :: priority = 0
    real(c_double) :: flops = 0, bytes = 0
    type(c_ptr) :: devices = c_null_ptr
  end type
  type, bind(C) :: c_csr
    integer(c_int) :: element
    integer(c_int32_t) :: rows, cols, base
    type(c_ptr) :: starts, columns, values
  end type
  type, bind(C) :: c_solving
    type(c_ptr) :: method = c_null_ptr, preconditioner = c_null_ptr
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
  end type
  type, bind(C) :: c_convergence
    integer(c_int64_t) :: iterations
    real(c_double) :: residual
  end type

  interface
    type(c_ptr) function c_error_message() bind(C, name='hetra_error_message')
      import
    end function
    integer(c_int) function c_fail(message) bind(C, name='hetra_fail')
      import
      character(kind=c_char), intent(in) :: message(*)
    end function
    integer(c_int) function c_start(runtime, argc, argv) bind(C, name='hetra_start')
      import
      type(c_ptr), intent(out) :: runtime
      integer(c_int), intent(inout) :: argc
      type(c_ptr), intent(inout) :: argv(*)
    end function
    integer(c_int) function c_start_on(runtime, argc, argv, communicator) &
        bind(C, name='hetra_start_on')
      import
      type(c_ptr), intent(out) :: runtime
      integer(c_int), intent(inout) :: argc
      type(c_ptr), intent(inout) :: argv(*)
      integer(c_int), value :: communicator
    end function
    integer(c_int) function c_stop(runtime) bind(C, name='hetra_stop')
      import
      type(c_ptr), value :: runtime
    end function
    integer(c_int) function c_wait(runtime) bind(C, name='hetra_wait')
      import
      type(c_ptr), value :: runtime
    end function
    integer(c_int) function c_rank(runtime) bind(C, name='hetra_rank')
      import
      type(c_ptr), value :: runtime
    end function
    integer(c_int) function c_ranks(runtime) bind(C, name='hetra_ranks')
      import
      type(c_ptr), value :: runtime
    end function
    real(c_double) function c_seconds(runtime) bind(C, name='hetra_seconds')
      import
      type(c_ptr), value :: runtime
    end function
    integer(c_int) function c_allocate(runtime, element, dimensions, extent, buffer) &
        bind(C, name='hetra_allocate')
      import
      type(c_ptr), value :: runtime
      integer(c_int), value :: element, dimensions
      integer(c_int64_t), intent(in) :: extent(*)
      type(c_ptr), intent(out) :: buffer
    end function
    integer(c_int) function c_wrap(runtime, first, element, dimensions, extent, strides, buffer) &
        bind(C, name='hetra_wrap')
      import
      type(c_ptr), value :: runtime, first
      integer(c_int), value :: element, dimensions
      integer(c_int64_t), intent(in) :: extent(*), strides(*)
      type(c_ptr), intent(out) :: buffer
    end function
    integer(c_int) function c_slice(buffer, box, slice) bind(C, name='hetra_slice')
      import
      type(c_ptr), value :: buffer
      type(c_box), intent(in) :: box
      type(c_ptr), intent(out) :: slice
    end function
    integer(c_int) function c_renumber(buffer, first) bind(C, name='hetra_renumber')
      import
      type(c_ptr), value :: buffer
      integer(c_int64_t), intent(in) :: first(*)
    end function
    integer(c_int) function c_acquire(runtime, buffer, mode, view) bind(C, name='hetra_acquire')
      import
      type(c_ptr), value :: runtime, buffer
      integer(c_int), value :: mode
      type(hetra_view), intent(out) :: view
    end function
    integer(c_int) function c_acquire_on(runtime, buffer, mode, root, view) &
        bind(C, name='hetra_acquire_on')
      import
      type(c_ptr), value :: runtime, buffer
      integer(c_int), value :: mode, root
      type(hetra_view), intent(out) :: view
    end function
    subroutine c_release(view) bind(C, name='hetra_release')
      import
      type(hetra_view), intent(inout) :: view
    end subroutine
    integer(c_int) function c_distribute(runtime, buffer, count, portions) &
        bind(C, name='hetra_distribute')
      import
      type(c_ptr), value :: runtime, buffer
      integer(c_int), value :: count
      type(c_portion), intent(in) :: portions(*)
    end function
    integer(c_int) function c_submit_from(file, line, runtime, code, &
        count, arguments, hints, future) bind(C, name='hetra_submit_from')
      import
      type(c_ptr), value :: file, runtime, future
      integer(c_int), value :: line, count
      type(c_code), intent(in) :: code
      type(c_argument), intent(in) :: arguments(*)
      type(c_hints), intent(in) :: hints
    end function
    integer(c_int) function c_launch_from(file, line, runtime, code, &
        range, count, arguments, hints, future) bind(C, name='hetra_launch_from')
      import
      type(c_ptr), value :: file, runtime, future
      integer(c_int), value :: line, count
      type(c_code), intent(in) :: code
      type(c_box), intent(in) :: range
      type(c_argument), intent(in) :: arguments(*)
      type(c_hints), intent(in) :: hints
    end function
    integer(c_int) function c_get(future) bind(C, name='hetra_get')
      import
      type(c_ptr), value :: future
    end function
    integer(c_int) function c_ready(future, answer) bind(C, name='hetra_ready')
      import
      type(c_ptr), value :: future
      integer(c_int), intent(out) :: answer
    end function
    integer(c_int) function c_cancel(future, answer) bind(C, name='hetra_cancel')
      import
      type(c_ptr), value :: future
      integer(c_int), intent(out) :: answer
    end function
    integer(c_int) function c_distribute_matrix(runtime, routine, a) &
        bind(C, name='hetra_distribute_matrix')
      import
      type(c_ptr), value :: runtime, a
      integer(c_int), value :: routine
    end function
    integer(c_int) function c_factorise(runtime, routine, a, factors) &
        bind(C, name='hetra_factorise')
      import
      type(c_ptr), value :: runtime, a
      integer(c_int), value :: routine
      type(c_ptr), intent(out) :: factors
    end function
    integer(c_int) function c_solve(factors, b) bind(C, name='hetra_solve')
      import
      type(c_ptr), value :: factors, b
    end function
    integer(c_int) function c_invert(runtime, a) bind(C, name='hetra_invert')
      import
      type(c_ptr), value :: runtime, a
    end function
    integer(c_int) function c_make_sparse(runtime, csr, matrix) bind(C, name='hetra_make_sparse')
      import
      type(c_ptr), value :: runtime
      type(c_csr), intent(in) :: csr
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_multiply(matrix, x, y) bind(C, name='hetra_multiply')
      import
      type(c_ptr), value :: matrix, x, y
    end function
    integer(c_int) function c_solve_sparse(matrix, b, x, how, outcome) &
        bind(C, name='hetra_solve_sparse')
      import
      type(c_ptr), value :: matrix, b, x
      type(c_solving), intent(in) :: how
      type(c_convergence), intent(out) :: outcome
    end function
    subroutine c_free_buffer(buffer) bind(C, name='hetra_free_buffer')
      import
      type(c_ptr), value :: buffer
    end subroutine
    subroutine c_free_future(future) bind(C, name='hetra_free_future')
      import
      type(c_ptr), value :: future
    end subroutine
    subroutine c_free_factors(factors) bind(C, name='hetra_free_factors')
      import
      type(c_ptr), value :: factors
    end subroutine
    subroutine c_free_sparse(sparse) bind(C, name='hetra_free_sparse')
      import
      type(c_ptr), value :: sparse
    end subroutine
    integer(c_size_t) function c_length(text) bind(C, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! That of the calling thread's last failure.
  recursive function hetra_error_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_error_message(), letters, [c_length(c_error_message())])
    allocate (character(size(letters)) :: message)
    message(:) = transfer(letters, message)
  end function

  ! For a body that gives up: status = hetra_fail('the pivot is zero')
  recursive integer(c_int) function hetra_fail(message)
    character(*), intent(in) :: message
    hetra_fail = c_fail(message//c_null_char)
  end function

  ! As with Fortran's own statements, an error ends the program unless there is a `stat`.
  recursive subroutine report(status, stat)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= HETRA_OK) then
      write (error_unit, '(2a)') 'hetra: ', hetra_error_message()
      error stop 1
    end if
  end subroutine

  recursive subroutine refuse(why, stat)
    character(*), intent(in) :: why
    integer, intent(out), optional :: stat
    if (hetra_fail(why) /= HETRA_OK) call report(HETRA_USAGE_ERROR, stat)
  end subroutine

  ! Copies the text into `kept` as a C string. Null if there is none.
  recursive type(c_ptr) function c_string(text, kept)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(out) :: kept(:)
    c_string = c_null_ptr
    if (.not. present(text)) return
    kept = transfer(trim(text)//c_null_char, c_null_char, len_trim(text) + 1)
    c_string = c_loc(kept)
  end function

  recursive logical function are_bounds(caller, lower, upper, stat)
    character(*), intent(in) :: caller
    integer, intent(in) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    are_bounds = size(lower) == size(upper) .and. size(lower) >= 1 .and. size(lower) <= 3
    if (.not. are_bounds) &
      call refuse(caller//': there must be as many lower bounds as upper ones, from 1 to 3', stat)
  end function

  ! It has no dimensions, and so is refused, unless the bounds have the same number from 1 to 3.
  recursive type(c_box) function box_of(lower, upper) result(box)
    integer, intent(in) :: lower(:), upper(:)
    box = c_box()
    if (size(lower) /= size(upper) .or. size(lower) > 3) return
    box%dimensions = size(lower)
    box%lo(size(lower):1:-1) = lower
    box%hi(size(lower):1:-1) = max(int(upper, c_int64_t) + 1, int(lower, c_int64_t))
  end function

end module
