! A Cholesky factorisation by tiles. Each task says which tiles it reads and writes, and Hetra runs
! those at the same time that can.
module tile_bodies
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use hetra
  implicit none

contains

  ! A tile has the indices that it has in the matrix.
  recursive integer(c_int) function factorise(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    real(c_double), pointer :: a(:, :)
    integer :: j
    call hetra_array(task, 1, a)
    do j = lbound(a, 2), ubound(a, 2)
      a(j:, j) = a(j:, j) - matmul(a(j:, :j - 1), a(j, :j - 1))
      if (.not. a(j, j) > 0) then
        status = hetra_fail('the matrix is not positive definite')
        return
      end if
      a(j:, j) = a(j:, j)/sqrt(a(j, j))
    end do
    status = 0
  end function

  recursive integer(c_int) function solve(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    real(c_double), pointer :: l(:, :), a(:, :)
    integer :: j
    call hetra_array(task, 1, l)
    call hetra_array(task, 2, a)
    do j = lbound(a, 2), ubound(a, 2)
      a(:, j) = (a(:, j) - matmul(a(:, :j - 1), l(j, :j - 1)))/l(j, j)
    end do
    status = 0
  end function

  recursive integer(c_int) function update(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    real(c_double), pointer :: left(:, :), right(:, :), a(:, :)
    call hetra_array(task, 1, left)
    call hetra_array(task, 2, right)
    call hetra_array(task, 3, a)
    a = a - matmul(left, transpose(right))
    status = 0
  end function

end module

program cholesky
  use tile_bodies
  implicit none
  integer, parameter :: tile = 48, tiles = 6, n = tile*tiles
  real(c_double), allocatable, target :: matrix(:, :)
  real(c_double), allocatable :: given(:, :)
  real(c_double) :: error
  type(hetra_runtime) :: rt
  type(hetra_buffer) :: whole, a(tiles, tiles)
  type(hetra_code) :: factorising, solving, updating
  integer :: i, j, k

  allocate (given(n, n))
  do concurrent(i=1:n, j=1:n)
    given(i, j) = 1d0/(1 + abs(i - j)) + merge(10, 0, i == j)
  end do
  matrix = given

  call hetra_start(rt)
  call hetra_wrap(rt, matrix, whole)
  do j = 1, tiles
    do i = j, tiles
      call hetra_slice(whole, ([i, j] - 1)*tile + 1, [i, j]*tile, a(i, j))
    end do
  end do

  factorising = hetra_code('factorise', factorise)
  solving = hetra_code('solve', solve)
  updating = hetra_code('update', update)
  do k = 1, tiles
    call hetra_submit(rt, factorising, [hetra_use(a(k, k), HETRA_INOUT)], priority=1)
    do i = k + 1, tiles
      call hetra_submit(rt, solving, [hetra_use(a(k, k), HETRA_IN), &
                                      hetra_use(a(i, k), HETRA_INOUT)], priority=1)
      do j = k + 1, i
        call hetra_submit(rt, updating, [hetra_use(a(i, k), HETRA_IN), &
                                         hetra_use(a(j, k), HETRA_IN), &
                                         hetra_use(a(i, j), HETRA_INOUT)])
      end do
    end do
  end do

  do j = 1, tiles
    do i = j, tiles
      call hetra_free(a(i, j))
    end do
  end do
  call hetra_free(whole)
  call hetra_stop(rt)

  do j = 2, n
    matrix(:j - 1, j) = 0
  end do
  error = sum(abs(matmul(matrix, transpose(matrix)) - given))
  print '(a, es8.1, a)', 'the factors'' product differs by', error, ' in all'
  if (.not. error < 1d-10) error stop 1
end program
