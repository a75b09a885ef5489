! The calls that take arrays and numbers. Generic names from several modules merge in `hetra`.

module hetra_of_int32
#define ELEMENT integer(c_int32_t)
#define TYPE_CODE HETRA_INT32
#include "hetra_element.inc"
end module

module hetra_of_int64
#define ELEMENT integer(c_int64_t)
#define TYPE_CODE HETRA_INT64
#include "hetra_element.inc"
end module

module hetra_of_float
#define ELEMENT real(c_float)
#define TYPE_CODE HETRA_FLOAT
#include "hetra_element.inc"
end module

module hetra_of_double
#define ELEMENT real(c_double)
#define TYPE_CODE HETRA_DOUBLE
#include "hetra_element.inc"
end module

module hetra_of_float_complex
#define ELEMENT complex(c_float_complex)
#define TYPE_CODE HETRA_FLOAT_COMPLEX
#include "hetra_element.inc"
end module

module hetra_of_double_complex
#define ELEMENT complex(c_double_complex)
#define TYPE_CODE HETRA_DOUBLE_COMPLEX
#include "hetra_element.inc"
end module
