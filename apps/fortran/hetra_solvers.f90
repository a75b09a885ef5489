! The dense and sparse solvers.
module hetra_solvers
  use hetra_data
  implicit none

  type :: hetra_factors
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: hetra_sparse
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface hetra_free
    module procedure free_factors, free_sparse
  end interface

contains

  subroutine hetra_distribute_matrix(runtime, routine, a, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(in) :: routine
    type(hetra_buffer), intent(in) :: a
    integer, intent(out), optional :: stat
    call report(c_distribute_matrix(runtime%handle, routine, a%handle), stat)
  end subroutine

  recursive subroutine hetra_factorise(runtime, routine, a, factors, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(in) :: routine
    type(hetra_buffer), intent(in) :: a
    type(hetra_factors), intent(out) :: factors
    integer, intent(out), optional :: stat
    call report(c_factorise(runtime%handle, routine, a%handle, factors%handle), stat)
  end subroutine

  recursive subroutine hetra_solve(factors, b, stat)
    type(hetra_factors), intent(in) :: factors
    type(hetra_buffer), intent(in) :: b
    integer, intent(out), optional :: stat
    call report(c_solve(factors%handle, b%handle), stat)
  end subroutine

  recursive subroutine hetra_invert(runtime, a, stat)
    type(hetra_runtime), intent(in) :: runtime
    type(hetra_buffer), intent(in) :: a
    integer, intent(out), optional :: stat
    call report(c_invert(runtime%handle, a%handle), stat)
  end subroutine

  ! `values` is the address of so many `entries`.
  recursive subroutine make_sparse(runtime, element, cols, starts, columns, values, entries, &
                                   matrix, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(in) :: element, cols, starts(:), columns(:), entries
    type(c_ptr), intent(in) :: values
    type(hetra_sparse), intent(out) :: matrix
    integer, intent(out), optional :: stat
    integer(c_int64_t), allocatable, target :: long_starts(:)
    integer(c_int32_t), allocatable, target :: own_columns(:)
    if (size(starts) == 0 .or. maxval(starts) > min(size(columns), entries) + 1) then
      call refuse('hetra_make_sparse: there are no starts, or they point past the entries', stat)
      return
    end if
    long_starts = starts
    own_columns = [columns, 0]
    call report(c_make_sparse(runtime%handle, &
                              c_csr(element, size(starts) - 1, cols, 1, c_loc(long_starts), &
                                    c_loc(own_columns), values), matrix%handle), stat)
  end subroutine

  recursive subroutine hetra_multiply(matrix, x, y, stat)
    type(hetra_sparse), intent(in) :: matrix
    type(hetra_buffer), intent(in) :: x, y
    integer, intent(out), optional :: stat
    call report(c_multiply(matrix%handle, x%handle, y%handle), stat)
  end subroutine

  recursive subroutine hetra_solve_sparse(matrix, b, x, method, preconditioner, tolerance, &
                                          max_iterations, iterations, residual, stat)
    type(hetra_sparse), intent(in) :: matrix
    type(hetra_buffer), intent(in) :: b, x
    character(*), intent(in), optional :: method, preconditioner
    real(c_double), intent(in), optional :: tolerance
    integer, intent(in), optional :: max_iterations
    integer, intent(out), optional :: iterations, stat
    real(c_double), intent(out), optional :: residual
    character(kind=c_char), allocatable, target :: first(:), second(:)
    type(c_solving) :: how
    type(c_convergence) :: outcome
    how%method = c_string(method, first)
    how%preconditioner = c_string(preconditioner, second)
    if (present(tolerance)) how%tolerance = tolerance
    if (present(max_iterations)) how%max_iterations = max_iterations
    call report(c_solve_sparse(matrix%handle, b%handle, x%handle, how, outcome), stat)
    if (present(iterations)) iterations = int(outcome%iterations)
    if (present(residual)) residual = outcome%residual
  end subroutine

  recursive subroutine free_factors(factors)
    type(hetra_factors), intent(inout) :: factors
    call c_free_factors(factors%handle)
    factors = hetra_factors()
  end subroutine

  recursive subroutine free_sparse(matrix)
    type(hetra_sparse), intent(inout) :: matrix
    call c_free_sparse(matrix%handle)
    matrix = hetra_sparse()
  end subroutine

end module
