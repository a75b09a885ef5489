! Heat spreads in a plate. The footprints let Hetra share each step among the CPU, OpenCL devices
! and the ranks of mpirun, and run several steps on one tile while that is in the cache.
module plate
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use hetra
  implicit none

  ! Dimension 0 of OpenCL is Fortran's first, and its arrays start at 0.
  character(*), parameter :: step_in_opencl = &
    '__kernel void step_plate(__global const double* u, __global double* v, double rate, int n) {' &
    //' const size_t at = get_global_id(1) * n + get_global_id(0);' &
    //' v[at] = u[at] + rate * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 4 * u[at]); }'

contains

  recursive integer(c_int) function step(task) bind(C) result(status)
    type(hetra_call), intent(in) :: task
    real(c_double), pointer :: u(:, :), v(:, :)
    real(c_double) :: rate
    integer :: i, j, first, last
    call hetra_array(task, 1, u)
    call hetra_array(task, 2, v)
    call hetra_scalar(task, 3, rate)
    first = hetra_lower(task, 1)
    last = hetra_upper(task, 1)
    do j = hetra_lower(task, 2), hetra_upper(task, 2)
      do i = first, last
        v(i, j) = u(i, j) + rate*(u(i, j - 1) + u(i, j + 1) + u(i - 1, j) + u(i + 1, j) - 4*u(i, j))
      end do
    end do
    status = 0
  end function

end module

program heat
  use plate
  implicit none
  integer, parameter :: nx = 512, ny = 384, steps = 60
  real(c_double), parameter :: pi = acos(-1d0), rate = 0.2d0
  real(c_double), allocatable, target :: even(:, :), odd(:, :)
  real(c_double), allocatable :: pattern(:, :)
  real(c_double), pointer :: last(:, :)
  real(c_double) :: factor, error
  type(hetra_runtime) :: rt
  type(hetra_buffer) :: u(0:1)
  type(hetra_code) :: stepping
  type(hetra_view) :: view
  integer :: i, j, k

  ! Each step makes this pattern smaller by a known factor.
  allocate (pattern(0:nx + 1, 0:ny + 1))
  do concurrent(i=0:nx + 1, j=0:ny + 1)
    pattern(i, j) = sin(pi*i/(nx + 1))*sin(pi*j/(ny + 1))
  end do
  factor = 1 - 2*rate*(2 - cos(pi/(nx + 1)) - cos(pi/(ny + 1)))
  allocate (even, source=pattern)
  allocate (odd, source=pattern)

  call hetra_start(rt)
  call hetra_wrap(rt, even, u(0))
  call hetra_wrap(rt, odd, u(1))
  call hetra_distribute(rt, u(0))
  call hetra_distribute(rt, u(1))
  stepping = hetra_code('step', step, source=step_in_opencl, entry='step_plate')
  do k = 0, steps - 1
    call hetra_launch(rt, stepping, [1, 1], [nx, ny], &
                      [hetra_use(u(mod(k, 2)), HETRA_IN, halo=1), &
                       hetra_use(u(1 - mod(k, 2)), HETRA_OVERWRITE, halo=0), &
                       hetra_value(rate), hetra_value(nx + 2)])
  end do

  call hetra_acquire(rt, u(mod(steps, 2)), HETRA_IN, view)
  call hetra_array(view, last)
  error = sum(abs(last - factor**steps*pattern))
  call hetra_release(view)
  if (hetra_rank(rt) == 0) &
    print '(a, es8.1, a)', 'it differs from the exact decay by', error, ' in all'

  call hetra_free(u(0))
  call hetra_free(u(1))
  call hetra_stop(rt)
  if (.not. error < 1d-8) error stop 1
end program
