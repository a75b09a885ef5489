// Arguments of submit and parallel_for that speak to the runtime. The body does not get them.
#pragma once

#include <hetra/device.hpp>
#include <hetra/ownership.hpp>

#include <memory>
#include <string>
#include <utility>

namespace hetra {

struct Cost {
  double flops = 0;
  double bytes = 0;
};

namespace detail {

struct Hint {};

struct Priority : Hint {
  int value = 0;
};

struct Constraint : Hint {
  std::string devices;
};

template <int Rank>
struct Portions : Hint {
  Distribution<Rank> portions;
};

template <class Function>
struct DeclaredCost : Hint {
  Function function;
};

template <class Function>
struct SimulatedCost : Hint {
  Function simulated;
};

class Stopwatch;

// The task or launch is part of a sequence whose time the runtime learns.
struct Timed : Hint {
  std::shared_ptr<Stopwatch> stopwatch;
};

// The launch runs over a BoxTable, which the runtime has to know to fuse it.
struct TableLaunch : Hint {};

}  // namespace detail

// Among ready tasks, a higher priority runs first. On a CUDA GPU it may also run beside work of a
// lower one, on another stream. The default is 0.
inline detail::Priority priority(int value) { return {{}, value}; }

// Runs only on these devices, written as for --devices: "cpu", "cuda", "cuda:1,opencl".
inline detail::Constraint on(std::string devices) { return {{}, std::move(devices)}; }
inline detail::Constraint on(DeviceKind kind) { return on(std::string(name_of(kind))); }

// For a kernel: each rank runs its portions of the range, whoever owns the data.
template <int Rank>
detail::Portions<Rank> on(const Ownership<Rank>& portions) {
  return {{}, Distribution<Rank>(portions)};
}
template <int Rank>
detail::Portions<Rank> on(Distribution<Rank> portions) {
  return {{}, std::move(portions)};
}

// The Cost of the whole task or launch, or a function from a chunk's Box to its Cost. Kernels
// are split by flops plus bytes, so the costs of two chunks must add up to that of both.
template <class Function>
detail::DeclaredCost<Function> cost(Function function) {
  return {{}, std::move(function)};
}

// For --simulate: a function from a chunk's Box to what it really costs, where that depends on the
// data. No policy sees it, and a real run never calls it.
template <class Function>
detail::SimulatedCost<Function> simulated_cost(Function function) {
  return {{}, std::move(function)};
}

}  // namespace hetra
