// All that a program needs to submit tasks and write kernels.
#pragma once

#include <hetra/error.hpp>
#include <hetra/hints.hpp>
#include <hetra/k.hpp>
#include <hetra/runtime.hpp>
#include <hetra/version.hpp>
