! What the Fortran module adds to hetra.h: bounds, the order of indices, sections and `stat`.
module checks
  use, intrinsic :: iso_c_binding
  use hetra
  implicit none

contains

  subroutine check(is_true, what)
    logical, intent(in) :: is_true
    character(*), intent(in) :: what
    if (is_true) return
    print '(4a)', 'failed: ', what, '; the last message is: ', hetra_error_message()
    error stop 1
  end subroutine

  subroutine check_refused(stat, cause)
    integer, intent(in) :: stat
    character(*), intent(in) :: cause
    call check(stat == HETRA_USAGE_ERROR, cause)
    call check(index(hetra_error_message(), cause) > 0, cause)
  end subroutine

  recursive integer(c_int) function number(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    integer, pointer :: a(:, :, :)
    integer(c_int64_t), pointer :: total(:)
    integer :: i, j, k
    call hetra_array(task, 1, a)
    call hetra_array(task, 2, total)
    do k = hetra_lower(task, 3), hetra_upper(task, 3)
      do j = hetra_lower(task, 2), hetra_upper(task, 2)
        do i = hetra_lower(task, 1), hetra_upper(task, 1)
          a(i, j, k) = i + 100*j + 10000*k
          total(1) = total(1) + 1
        end do
      end do
    end do
    status = 0
  end function

  recursive integer(c_int) function set_all(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    complex(c_double), pointer :: a(:, :)
    complex(c_double) :: given
    integer :: stat
    call hetra_scalar(task, 2, given)
    call hetra_array(task, 1, a, stat)
    status = stat
    if (stat == HETRA_OK) a = given
  end function

  recursive integer(c_int) function delegate(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    call hetra_submit(hetra_runtime_of(task), hetra_code('child', set_all), &
                      [hetra_use(hetra_buffer_of(task, 1), HETRA_OUT), hetra_value((3d0, 4d0))])
    status = 0
  end function

  subroutine test_bounds(rt)
    type(hetra_runtime), intent(in) :: rt
    integer, target :: a(-2:9, 0:6, 3:40), expected(-2:9, 0:6, 3:40)
    integer(c_int64_t), target :: total(1)
    integer, pointer :: seen(:, :, :)
    type(hetra_buffer) :: whole, part, counter
    type(hetra_view) :: view
    integer :: i, j, k
    a = 0
    total = 5
    expected = 0
    do concurrent(i=0:8, j=1:5, k=4:40)
      expected(i, j, k) = i + 100*j + 10000*k
    end do
    call hetra_wrap(rt, a, whole)
    call hetra_wrap(rt, total, counter)
    call hetra_slice(whole, [-1, 1, 4], [8, 6, 40], part)
    call hetra_launch(rt, hetra_code('number', number, cuda=number), [0, 1, 4], [8, 5, 40], &
                      [hetra_use(part, HETRA_OUT, halo=0), hetra_use(counter, HETRA_SUM)])
    call hetra_acquire(rt, part, HETRA_IN, view)
    call hetra_array(view, seen)
    call check(all(lbound(seen) == [-1, 1, 4]) .and. all(ubound(seen) == [8, 6, 40]), 'bounds')
    call check(seen(8, 5, 7) == 70508, 'an element of a view')
    call hetra_release(view)
    call hetra_wait(rt)
    call check(all(a == expected), 'the indices of a launch')
    call check(total(1) == 5 + 9*5*37, 'a sum')
    call hetra_free(part)
    call hetra_free(whole)
    call hetra_free(counter)
  end subroutine

  subroutine test_sections(rt)
    type(hetra_runtime), intent(in) :: rt
    complex(c_double), target :: a(6, 8), expected(6, 8)
    real, target :: cube(4, 5, 6)
    real, pointer :: nowhere(:)
    type(hetra_buffer) :: buffer
    type(hetra_future) :: future
    integer :: stat
    a = 0
    expected = 0
    expected(2:4, 2:8:3) = (3, 4)
    call hetra_wrap(rt, a(2:4, 2:8:3), buffer)
    call hetra_submit(rt, hetra_code('parent', delegate), &
                      [hetra_use(buffer, HETRA_WEAK + HETRA_OUT)], future=future)
    call hetra_get(future)
    call check(hetra_ready(future), 'a future')
    call hetra_wait(rt)
    call check(all(abs(a - expected) <= 0), 'a section')
    call hetra_free(future)
    call hetra_free(buffer)

    call hetra_wrap(rt, a(1:6:2, :), buffer, stat)
    call check_refused(stat, 'a step of 1')
    call hetra_wrap(rt, a(3, :), buffer, stat)
    call check_refused(stat, 'a step of 1')
    call hetra_wrap(rt, a(:, 8:1:-1), buffer, stat)
    call check_refused(stat, 'runs backwards')
    call hetra_wrap(rt, cube(:, 1:5:2, :), buffer, stat)
    call check_refused(stat, 'do not divide')
    nullify (nowhere)
    call hetra_wrap(rt, nowhere, buffer, stat)
    call check_refused(stat, 'not allocated or associated')
    call hetra_wait(hetra_runtime(), stat)
    call check_refused(stat, 'the runtime is null')

    call hetra_wrap(rt, cube(:, 2, :), buffer)
    call hetra_submit(rt, hetra_code('set', set_all), &
                      [hetra_use(buffer, HETRA_OUT), hetra_value((1d0, 0d0))])
    call hetra_wait(rt, stat)
    call check(stat == HETRA_TASK_FAILED, 'a body that asks for another type')
    call hetra_launch(rt, hetra_code('set', set_all), [1, 1], [4, 6], &
                      [hetra_use(buffer, HETRA_OUT, below=[1])], stat=stat)
    call check_refused(stat, 'a width for each dimension')
    call hetra_free(buffer)
  end subroutine

  subroutine test_solvers(rt)
    type(hetra_runtime), intent(in) :: rt
    real(c_double), target :: a(2, 2), b(2), x(2)
    type(hetra_buffer) :: matrix, side, solution
    type(hetra_factors) :: factors
    type(hetra_sparse) :: sparse
    real(c_double) :: residual
    a = reshape([2, 0, 1, 4], [2, 2])
    b = [4, 8]
    call hetra_wrap(rt, a, matrix)
    call hetra_wrap(rt, b, side)
    call hetra_wrap(rt, x, solution)
    call hetra_make_sparse(rt, 2, [1, 3, 4], [1, 2, 2], [2d0, 1d0, 4d0], sparse)
    call hetra_solve_sparse(sparse, side, solution, method='gmres', residual=residual)
    call hetra_factorise(rt, HETRA_LU, matrix, factors)
    call hetra_solve(factors, side)
    call hetra_wait(rt)
    call check(all(abs(b - [1, 2]) < 1d-14), 'a dense solve')
    call check(all(abs(x - [1, 2]) < 1d-7) .and. residual < 1d-8, 'a sparse solve')
    call hetra_free(factors)
    call hetra_free(sparse)
    call hetra_free(matrix)
    call hetra_free(side)
    call hetra_free(solution)
  end subroutine

end module

program fortran_test
  use checks
  implicit none
  type(hetra_runtime) :: rt
  integer :: stat

  call hetra_start(rt, ['--hetra-cpus=many'], stat=stat)
  call check_refused(stat, 'many')
  call hetra_start(rt, ['--hetra-devices=cpu'])
  call test_bounds(rt)
  call test_sections(rt)
  call test_solvers(rt)
  call hetra_stop(rt)
  call hetra_start(rt, [character(30) :: '--hetra-simulate=workstation', '--hetra-split=static'])
  call test_bounds(rt)
  call hetra_stop(rt)
end program
