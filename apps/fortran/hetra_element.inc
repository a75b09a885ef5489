! The body of a module for one type of element. ELEMENT is that type, and TYPE_CODE its constant.
  use hetra_solvers
  use hetra_tasks
  implicit none
  private
  public :: hetra_wrap, hetra_array, hetra_scalar, hetra_value, hetra_make_sparse

  interface hetra_wrap
    module procedure wrap_1, wrap_2, wrap_3
  end interface
  interface hetra_array
    module procedure of_view_1, of_view_2, of_view_3, of_task_1, of_task_2, of_task_3
  end interface
  interface hetra_scalar
    module procedure scalar_of
  end interface
  interface hetra_value
    module procedure value_of
  end interface
  interface hetra_make_sparse
    module procedure sparse_of
  end interface

contains

  ! A pointer keeps the array's bounds, and the compiler never passes it a copy.
  recursive subroutine wrap_1(runtime, array, buffer, stat)
    type(hetra_runtime), intent(in) :: runtime
    ELEMENT, pointer, intent(in) :: array(:)
    type(hetra_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: at(1), extent(1)
    type(c_ptr) :: places(0:1)
    if (.not. associated(array)) then
      call refuse('hetra_wrap: the array is not allocated or associated', stat)
      return
    end if
    at = lbound(array, kind=c_int64_t)
    extent = shape(array, c_int64_t)
    places = c_null_ptr
    if (all(extent > 0)) then
      places(0) = c_loc(array(at(1)))
      if (extent(1) > 1) places(1) = c_loc(array(at(1) + 1))
    end if
    call wrap_array(runtime, TYPE_CODE, storage_size(array), at, extent, places, buffer, stat)
  end subroutine

  recursive subroutine wrap_2(runtime, array, buffer, stat)
    type(hetra_runtime), intent(in) :: runtime
    ELEMENT, pointer, intent(in) :: array(:, :)
    type(hetra_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: at(2), extent(2)
    type(c_ptr) :: places(0:2)
    if (.not. associated(array)) then
      call refuse('hetra_wrap: the array is not allocated or associated', stat)
      return
    end if
    at = lbound(array, kind=c_int64_t)
    extent = shape(array, c_int64_t)
    places = c_null_ptr
    if (all(extent > 0)) then
      places(0) = c_loc(array(at(1), at(2)))
      if (extent(1) > 1) places(1) = c_loc(array(at(1) + 1, at(2)))
      if (extent(2) > 1) places(2) = c_loc(array(at(1), at(2) + 1))
    end if
    call wrap_array(runtime, TYPE_CODE, storage_size(array), at, extent, places, buffer, stat)
  end subroutine

  recursive subroutine wrap_3(runtime, array, buffer, stat)
    type(hetra_runtime), intent(in) :: runtime
    ELEMENT, pointer, intent(in) :: array(:, :, :)
    type(hetra_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: at(3), extent(3)
    type(c_ptr) :: places(0:3)
    if (.not. associated(array)) then
      call refuse('hetra_wrap: the array is not allocated or associated', stat)
      return
    end if
    at = lbound(array, kind=c_int64_t)
    extent = shape(array, c_int64_t)
    places = c_null_ptr
    if (all(extent > 0)) then
      places(0) = c_loc(array(at(1), at(2), at(3)))
      if (extent(1) > 1) places(1) = c_loc(array(at(1) + 1, at(2), at(3)))
      if (extent(2) > 1) places(2) = c_loc(array(at(1), at(2) + 1, at(3)))
      if (extent(3) > 1) places(3) = c_loc(array(at(1), at(2), at(3) + 1))
    end if
    call wrap_array(runtime, TYPE_CODE, storage_size(array), at, extent, places, buffer, stat)
  end subroutine

  recursive subroutine of_view_1(view, array, stat)
    type(hetra_view), intent(in) :: view
    ELEMENT, pointer, intent(out) :: array(:)
    integer, intent(out), optional :: stat
    ELEMENT, pointer :: whole(:)
    nullify (array)
    if (.not. is_view_of(view, TYPE_CODE, 1, stat)) return
    if (.not. c_associated(view%data)) return
    call c_f_pointer(view%data, whole, view%extent(:1))
    array(view%first(1):) => whole
  end subroutine

  recursive subroutine of_task_1(task, place, array, stat)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: place
    ELEMENT, pointer, intent(out) :: array(:)
    integer, intent(out), optional :: stat
    call of_view_1(hetra_view_of(task, place), array, stat)
  end subroutine

  recursive subroutine of_view_2(view, array, stat)
    type(hetra_view), intent(in) :: view
    ELEMENT, pointer, intent(out) :: array(:, :)
    integer, intent(out), optional :: stat
    ELEMENT, pointer :: whole(:, :)
    nullify (array)
    if (.not. is_view_of(view, TYPE_CODE, 2, stat)) return
    if (.not. c_associated(view%data)) return
    call c_f_pointer(view%data, whole, [view%stride(1), view%extent(1)])
    array(view%first(2):, view%first(1):) => whole(:view%extent(2), :)
  end subroutine

  recursive subroutine of_task_2(task, place, array, stat)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: place
    ELEMENT, pointer, intent(out) :: array(:, :)
    integer, intent(out), optional :: stat
    call of_view_2(hetra_view_of(task, place), array, stat)
  end subroutine

  recursive subroutine of_view_3(view, array, stat)
    type(hetra_view), intent(in) :: view
    ELEMENT, pointer, intent(out) :: array(:, :, :)
    integer, intent(out), optional :: stat
    ELEMENT, pointer :: whole(:, :, :)
    nullify (array)
    if (.not. is_view_of(view, TYPE_CODE, 3, stat)) return
    if (.not. c_associated(view%data) .or. view%stride(2) == 0) return
    call c_f_pointer(view%data, whole, &
                     [view%stride(2), view%stride(1)/view%stride(2), view%extent(1)])
    array(view%first(3):, view%first(2):, view%first(1):) => &
      whole(:view%extent(3), :view%extent(2), :)
  end subroutine

  recursive subroutine of_task_3(task, place, array, stat)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: place
    ELEMENT, pointer, intent(out) :: array(:, :, :)
    integer, intent(out), optional :: stat
    call of_view_3(hetra_view_of(task, place), array, stat)
  end subroutine

  recursive subroutine scalar_of(task, place, number, stat)
    type(hetra_call), intent(in) :: task
    integer, intent(in) :: place
    ELEMENT, intent(out) :: number
    integer, intent(out), optional :: stat
    ELEMENT, pointer :: given
    type(hetra_view) :: view
    view = hetra_view_of(task, place)
    number = 0
    if (.not. is_view_of(view, TYPE_CODE, 0, stat)) return
    call c_f_pointer(view%data, given)
    number = given
  end subroutine

  recursive type(hetra_argument) function value_of(number) result(argument)
    ELEMENT, intent(in) :: number
    argument%plain = c_argument(mode_value, TYPE_CODE)
    argument%number = transfer([number, number, number, number], argument%number, 2)
  end function

  ! Compressed rows that count from 1.
  recursive subroutine sparse_of(runtime, cols, starts, columns, values, matrix, stat)
    type(hetra_runtime), intent(in) :: runtime
    integer, intent(in) :: cols, starts(:), columns(:)
    ELEMENT, contiguous, target, intent(in) :: values(:)
    type(hetra_sparse), intent(out) :: matrix
    integer, intent(out), optional :: stat
    type(c_ptr) :: first
    first = c_null_ptr
    if (size(values) > 0) first = c_loc(values)
    call make_sparse(runtime, TYPE_CODE, cols, starts, columns, first, size(values), matrix, stat)
  end subroutine

#undef ELEMENT
#undef TYPE_CODE
