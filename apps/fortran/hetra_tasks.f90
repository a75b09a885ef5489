! Tasks, launches, their arguments and their futures.
module hetra_tasks
  use hetra_data
  implicit none

  integer, parameter :: HETRA_ALL = huge(0)

  abstract interface
    ! Returns 0 unless it fails.
    integer(c_int) function hetra_body(task) bind(C)
      import
      type(hetra_call), intent(in) :: task
    end function
  end interface

  type :: hetra_code
    private
    type(c_code) :: bodies
    character(:, kind=c_char), allocatable :: name, source, entry
  end type
  interface hetra_code
    module procedure code_of
  end interface

  ! The addresses of its parts are taken only when it is submitted, since it may be copied until then.
  type :: hetra_argument
    type(c_argument) :: plain
    logical :: has_footprint = .false.
    type(c_footprint) :: footprint
    type(c_reduction) :: reduction
    integer(c_int64_t) :: number(2) = 0
  end type

  type :: hetra_future
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface hetra_free
    module procedure free_future
  end interface
  interface hetra_value
    module procedure value_at
  end interface

  character(8, kind=c_char), target, save, private :: caller = 'Fortran'//c_null_char

contains

  recursive type(hetra_code) function code_of(name, cpu, cuda, opencl, source, entry) result(code)
    character(*), intent(in) :: name
    procedure(hetra_body), optional :: cpu, cuda, opencl
    character(*), intent(in), optional :: source, entry
    code%name = trim(name)//c_null_char
    if (present(cpu)) code%bodies%cpu = c_funloc(cpu)
    if (present(cuda)) code%bodies%cuda = c_funloc(cuda)
    if (present(opencl)) code%bodies%opencl = c_funloc(opencl)
    if (present(source)) code%source = source//c_null_char
    if (present(entry)) code%entry = trim(entry)//c_null_char
  end function

  ! In a launch, a chunk touches its own indices and `halo` more, or so many below and above.
  recursive function hetra_use(buffer, mode, halo, below, above) result(argument)
    type(hetra_buffer), intent(in) :: buffer
    integer, intent(in) :: mode
    integer, intent(in), optional :: halo, below(:), above(:)
    type(hetra_argument) :: argument
    argument%plain = c_argument(mode, 0, buffer%handle)
    argument%has_footprint = present(halo) .or. present(below) .or. present(above)
    if (present(halo)) argument%footprint = c_footprint(reach_of(halo), reach_of(halo))
    if (present(below)) call set_reaches(argument%footprint%below, below)
    if (present(above)) call set_reaches(argument%footprint%above, above)
  contains
    elemental integer(c_int64_t) function reach_of(width)
      integer, intent(in) :: width
      reach_of = merge(huge(reach_of), int(width, c_int64_t), width == HETRA_ALL)
    end function
    ! A list of the wrong length gives a footprint that is refused.
    recursive subroutine set_reaches(reaches, widths)
      integer(c_int64_t), intent(inout) :: reaches(3)
      integer, intent(in) :: widths(:)
      if (size(widths) == buffer%dimensions) then
        reaches(size(widths):1:-1) = reach_of(widths)
      else
        reaches = -huge(reaches)
      end if
    end subroutine
  end function

  ! `combine` is as in hetra.h, and `identity` the address of one element.
  recursive type(hetra_argument) function hetra_reduce(buffer, combine, identity) result(argument)
    type(hetra_buffer), intent(in) :: buffer
    type(c_funptr), intent(in) :: combine
    type(c_ptr), intent(in) :: identity
    argument%plain = c_argument(mode_reduce, 0, buffer%handle)
    argument%reduction = c_reduction(combine, identity)
  end function

  recursive type(hetra_argument) function value_at(address, bytes) result(argument)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: bytes
    argument%plain = c_argument(mode_value, int(bytes, c_int), c_null_ptr, address)
  end function

  recursive subroutine hetra_submit(runtime, code, arguments, priority, flops, bytes, devices, &
                                    future, stat)
    type(hetra_runtime), intent(in) :: runtime
    type(hetra_code), intent(in) :: code
    type(hetra_argument), intent(in) :: arguments(:)
    integer, intent(in), optional :: priority
    real(c_double), intent(in), optional :: flops, bytes
    character(*), intent(in), optional :: devices
    type(hetra_future), intent(out), optional :: future
    integer, intent(out), optional :: stat
    call report(hand_over(runtime, code, arguments, priority, flops, bytes, devices, future), stat)
  end subroutine

  recursive subroutine hetra_launch(runtime, code, lower, upper, arguments, priority, flops, &
                                    bytes, devices, future, stat)
    type(hetra_runtime), intent(in) :: runtime
    type(hetra_code), intent(in) :: code
    integer, intent(in) :: lower(:), upper(:)
    type(hetra_argument), intent(in) :: arguments(:)
    integer, intent(in), optional :: priority
    real(c_double), intent(in), optional :: flops, bytes
    character(*), intent(in), optional :: devices
    type(hetra_future), intent(out), optional :: future
    integer, intent(out), optional :: stat
    if (.not. are_bounds('hetra_launch', lower, upper, stat)) return
    call report(hand_over(runtime, code, arguments, priority, flops, bytes, devices, future, &
                          box_of(lower, upper)), stat)
  end subroutine

  recursive integer(c_int) function hand_over(runtime, code, arguments, priority, flops, bytes, &
                                              devices, future, range) result(status)
    type(hetra_runtime), intent(in) :: runtime
    type(hetra_code), target, intent(in) :: code
    type(hetra_argument), target, intent(in) :: arguments(:)
    integer, intent(in), optional :: priority
    real(c_double), intent(in), optional :: flops, bytes
    character(*), intent(in), optional :: devices
    type(hetra_future), target, intent(out), optional :: future
    type(c_box), intent(in), optional :: range
    character(kind=c_char), allocatable, target :: letters(:)
    type(c_argument) :: plain(size(arguments))
    type(c_code) :: bodies
    type(c_hints) :: hints
    type(c_ptr) :: place
    integer :: i

    do i = 1, size(arguments)
      plain(i) = arguments(i)%plain
      if (arguments(i)%has_footprint) plain(i)%footprint = c_loc(arguments(i)%footprint)
      if (plain(i)%mode == mode_reduce) plain(i)%value = c_loc(arguments(i)%reduction)
      if (plain(i)%element < 0) plain(i)%value = c_loc(arguments(i)%number)
    end do
    bodies = code%bodies
    if (allocated(code%name)) bodies%name = c_loc(code%name(1:1))
    if (allocated(code%source)) bodies%opencl_source = c_loc(code%source(1:1))
    if (allocated(code%entry)) bodies%opencl_entry = c_loc(code%entry(1:1))
    if (present(priority)) hints%priority = priority
    if (present(flops)) hints%flops = flops
    if (present(bytes)) hints%bytes = bytes
    hints%devices = c_string(devices, letters)
    place = c_null_ptr
    if (present(future)) place = c_loc(future%handle)
    if (present(range)) then
      status = c_launch_from(c_loc(caller(1:1)), 0, runtime%handle, bodies, range, size(plain), &
                             plain, hints, place)
    else
      status = c_submit_from(c_loc(caller(1:1)), 0, runtime%handle, bodies, size(plain), plain, &
                             hints, place)
    end if
  end function

  ! For a body: the bounds of a launch's chunk, its arguments from 1 on, and what its children need.

  recursive integer function hetra_lower(task, dimension)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: dimension
    hetra_lower = int(task%chunk%lo(place_of(task, dimension)))
  end function

  recursive integer function hetra_upper(task, dimension)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: dimension
    hetra_upper = int(task%chunk%hi(place_of(task, dimension)) - 1)
  end function

  recursive integer function place_of(task, dimension)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: dimension
    if (dimension < 1 .or. dimension > task%chunk%dimensions) &
      call refuse('the body asks for a dimension that its range does not have')
    place_of = task%chunk%dimensions + 1 - dimension
  end function

  ! It has no type, and so is refused, if there is no such argument.
  recursive type(hetra_view) function hetra_view_of(task, place) result(view)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: place
    type(hetra_view), pointer :: views(:)
    view = hetra_view()
    if (place < 1 .or. place > task%count) return
    call c_f_pointer(task%arguments, views, [task%count])
    view = views(place)
  end function

  recursive type(hetra_runtime) function hetra_runtime_of(task) result(runtime)
    type(hetra_call), intent(in) :: task
    runtime%handle = task%runtime
  end function

  ! Of a weak access. It is not to be freed.
  recursive type(hetra_buffer) function hetra_buffer_of(task, place) result(buffer)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: place
    type(hetra_view) :: view
    view = hetra_view_of(task, place)
    buffer = hetra_buffer(view%data, view%dimensions)
  end function

  recursive logical function is_view_of(view, element, dimensions, stat)
    type(hetra_view), intent(in) :: view
    integer, intent(in) :: element, dimensions
    integer, intent(out), optional :: stat
    is_view_of = view%element == element .and. view%dimensions == dimensions
    if (is_view_of) then
      call report(HETRA_OK, stat)
    else if (view%element == 0) then
      call refuse('there is no such argument or view', stat)
    else
      call refuse('the data is '//described(view%element, view%dimensions)// &
                  ', but is taken as '//described(element, dimensions), stat)
    end if
  end function

  recursive function described(element, dimensions) result(text)
    integer, intent(in) :: element, dimensions
    character(:), allocatable :: text
    character(*), parameter :: names(-6:0) = [character(25) :: 'complex(c_double_complex)', &
      'complex(c_float_complex)', 'real(c_double)', 'real(c_float)', 'integer(c_int64_t)', &
      'integer(c_int32_t)', 'a derived type']
    text = trim(names(min(element, 0)))//' of rank '//achar(iachar('0') + dimensions)
  end function

  recursive subroutine hetra_get(future, stat)
    type(hetra_future), intent(in) :: future
    integer, intent(out), optional :: stat
    call report(c_get(future%handle), stat)
  end subroutine

  recursive logical function hetra_ready(future)
    type(hetra_future), intent(in) :: future
    integer(c_int) :: answer
    call report(c_ready(future%handle, answer))
    hetra_ready = answer /= 0
  end function

  ! Whether that came in time.
  recursive logical function hetra_cancel(future)
    type(hetra_future), intent(in) :: future
    integer(c_int) :: answer
    call report(c_cancel(future%handle, answer))
    hetra_cancel = answer /= 0
  end function

  recursive subroutine free_future(future)
    type(hetra_future), intent(inout) :: future
    call c_free_future(future%handle)
    future = hetra_future()
  end subroutine

end module
