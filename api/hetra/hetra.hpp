// All that a program needs to submit tasks and write kernels.
#pragma once

// These come first, since an error in a header is printed with all the includes that led to it.
// clang-format off
#include <hetra/detail/symbolic/value.hpp>
#include <hetra/detail/symbolic/operators.hpp>
#include <hetra/detail/symbolic/view.hpp>
#include <hetra/k/math.hpp>
// clang-format on

#include <hetra/error.hpp>
#include <hetra/hints.hpp>
#include <hetra/k.hpp>
#include <hetra/runtime.hpp>
#include <hetra/version.hpp>
