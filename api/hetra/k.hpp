// The language of portable kernels. Every function here has a native form, which is the plain C++
// that it reads as, and a symbolic one, which records itself. docs/kernel-language.md describes it.
#pragma once

#include <hetra/k/array.hpp>
#include <hetra/k/atomic.hpp>
#include <hetra/k/bits.hpp>
#include <hetra/k/control.hpp>
#include <hetra/k/exits.hpp>
#include <hetra/k/math.hpp>
#include <hetra/k/random.hpp>
#include <hetra/k/struct.hpp>
