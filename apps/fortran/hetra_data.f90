! The runtime, its buffers, and their owners.
module hetra_data
  use hetra_c
  implicit none

  type :: hetra_runtime
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: hetra_buffer
    type(c_ptr) :: handle = c_null_ptr
    integer :: dimensions = 0
  end type

  interface hetra_free
    module procedure free_buffer
  end interface

  type, private :: word
    character(kind=c_char), allocatable :: letters(:)
  end type

contains

  ! Reads the --hetra-* flags of the command line, and then `flags`.
  subroutine hetra_start(runtime, flags, communicator, stat)
    type(hetra_runtime), intent(out) :: runtime
    character(*), intent(in), optional :: flags(:)
    integer, intent(in), optional :: communicator
    integer, intent(out), optional :: stat
    type(word), allocatable, target :: words(:)
    type(c_ptr), allocatable :: argv(:)
    character(:), allocatable :: argument
    integer(c_int) :: argc
    integer :: given, i, length

    given = 1 + command_argument_count()
    argc = given
    if (present(flags)) argc = argc + size(flags)
    allocate (words(argc), argv(argc + 1))
    argv = c_null_ptr
    do i = 1, given
      call get_command_argument(i - 1, length=length)
      allocate (character(length) :: argument)
      call get_command_argument(i - 1, argument)
      argv(i) = c_string(argument, words(i)%letters)
      deallocate (argument)
    end do
    do i = given + 1, argc
      argv(i) = c_string(flags(i - given), words(i)%letters)
    end do
    if (present(communicator)) then
      call report(c_start_on(runtime%handle, argc, argv, communicator), stat)
    else
      call report(c_start(runtime%handle, argc, argv), stat)
    end if
  end subroutine

  subroutine hetra_stop(runtime, stat)
    type(hetra_runtime), intent(inout) :: runtime
    integer, intent(out), optional :: stat
    call report(c_stop(runtime%handle), stat)
    runtime = hetra_runtime()
  end subroutine

  recursive subroutine hetra_wait(runtime, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(out), optional :: stat
    call report(c_wait(runtime%handle), stat)
  end subroutine

  recursive integer function hetra_rank(runtime)
    type(hetra_runtime), intent(in) :: runtime
    hetra_rank = c_rank(runtime%handle)
  end function

  recursive integer function hetra_ranks(runtime)
    type(hetra_runtime), intent(in) :: runtime
    hetra_ranks = c_ranks(runtime%handle)
  end function

  recursive real(c_double) function hetra_seconds(runtime)
    type(hetra_runtime), intent(in) :: runtime
    hetra_seconds = c_seconds(runtime%handle)
  end function

  recursive subroutine hetra_allocate(runtime, element, lower, upper, buffer, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(in) :: element, lower(:), upper(:)
    type(hetra_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    type(c_box) :: box
    if (.not. are_bounds('hetra_allocate', lower, upper, stat)) return
    box = box_of(lower, upper)
    call finish_buffer(c_allocate(runtime%handle, element, box%dimensions, box%hi - box%lo, &
                                  buffer%handle), box, buffer, stat)
  end subroutine

  ! It keeps the indices that its elements have in `buffer`.
  recursive subroutine hetra_slice(buffer, lower, upper, slice, stat)
    type(hetra_buffer), intent(in) :: buffer
    integer, intent(in) :: lower(:), upper(:)
    type(hetra_buffer), intent(out) :: slice
    integer, intent(out), optional :: stat
    type(c_box) :: box
    if (.not. are_bounds('hetra_slice', lower, upper, stat)) return
    box = box_of(lower, upper)
    call finish_buffer(c_slice(buffer%handle, box, slice%handle), box, slice, stat)
  end subroutine

  recursive subroutine finish_buffer(status, box, buffer, stat)
    integer(c_int), intent(in) :: status
    type(c_box), intent(in) :: box
    type(hetra_buffer), intent(inout) :: buffer
    integer, intent(out), optional :: stat
    buffer%dimensions = box%dimensions
    call report(status, stat)
    if (status == HETRA_OK) call report(c_renumber(buffer%handle, box%lo), stat)
  end subroutine

  ! `places` has the address of the first element, and of the next along each dimension if there is
  ! one. Fortran has no other way to tell the strides of a section.
  recursive subroutine wrap_array(runtime, element, bits, lower, extent, places, buffer, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(in) :: element, bits
    integer(c_int64_t), intent(in) :: lower(:), extent(:)
    type(c_ptr), intent(in) :: places(0:)
    type(hetra_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: strides(size(extent)), bytes, least
    type(c_box) :: box
    integer :: d, n

    n = size(extent)
    least = 1
    do d = 1, n
      bytes = least*(bits/8)
      if (extent(d) > 1 .and. product(extent) > 0) &
        bytes = transfer(places(d), 0_c_intptr_t) - transfer(places(0), 0_c_intptr_t)
      strides(d) = bytes/(bits/8)
      if (d == 1 .and. bytes /= bits/8) then
        call refuse('hetra_wrap: the first subscript of a section must have a step of 1', stat)
        return
      end if
      if (strides(d) < least .or. mod(bytes, strides(max(d - 1, 1))*(bits/8)) /= 0) then
        call refuse('hetra_wrap: this section runs backwards, or its steps do not divide '// &
                    'the array', stat)
        return
      end if
      least = strides(d)*max(extent(d), 1_c_int64_t)
    end do
    box%dimensions = n
    box%lo(n:1:-1) = lower
    call finish_buffer(c_wrap(runtime%handle, places(0), element, n, extent(n:1:-1), &
                              strides(n:1:-1), buffer%handle), box, buffer, stat)
  end subroutine

  recursive subroutine free_buffer(buffer)
    type(hetra_buffer), intent(inout) :: buffer
    call c_free_buffer(buffer%handle)
    buffer = hetra_buffer()
  end subroutine

  ! With `root`, the view is empty on the other ranks.
  recursive subroutine hetra_acquire(runtime, buffer, mode, view, root, stat)
    type(hetra_runtime), intent(in) :: runtime
    type(hetra_buffer), intent(in) :: buffer
    integer, intent(in) :: mode
    type(hetra_view), intent(out) :: view
    integer, intent(in), optional :: root
    integer, intent(out), optional :: stat
    if (present(root)) then
      call report(c_acquire_on(runtime%handle, buffer%handle, mode, root, view), stat)
    else
      call report(c_acquire(runtime%handle, buffer%handle, mode, view), stat)
    end if
  end subroutine

  recursive subroutine hetra_release(view)
    type(hetra_view), intent(inout) :: view
    call c_release(view)
  end subroutine

  ! Portion p is from lower(:, p) to upper(:, p). Without any, each rank gets a run of the last index.
  subroutine hetra_distribute(runtime, buffer, lower, upper, ranks, stat)
    type(hetra_runtime), intent(in) :: runtime
    type(hetra_buffer), intent(in) :: buffer
    integer, intent(in), optional :: lower(:, :), upper(:, :), ranks(:)
    integer, intent(out), optional :: stat
    type(c_portion), allocatable :: portions(:)
    logical :: is_valid
    integer :: p

    allocate (portions(0))
    is_valid = .not. (present(lower) .or. present(upper) .or. present(ranks))
    if (present(lower) .and. present(upper) .and. present(ranks)) then
      is_valid = size(lower, 2) == size(ranks) .and. size(upper, 2) == size(ranks)
      if (is_valid) portions = [(c_portion(box_of(lower(:, p), upper(:, p)), ranks(p)), &
                                 p=1, size(ranks))]
    end if
    if (is_valid) then
      call report(c_distribute(runtime%handle, buffer%handle, size(portions), portions), stat)
    else
      call refuse('hetra_distribute: each portion needs two corners and a rank', stat)
    end if
  end subroutine

end module
