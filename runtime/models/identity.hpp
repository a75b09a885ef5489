// The names under which models are kept, which are the same in every run.
#pragma once

#include <hetra/detail/submission.hpp>
#include <hetra/device.hpp>

#include <string>
#include <string_view>

namespace hetra::detail {

// Tasks called "gemm 2 3" and "gemm(4,1)" are both "gemm".
std::string_view kernel_name(const Submission& submission);

// A digest of the name, the arguments' types, and the source. That of a hand-written host
// function cannot be seen.
std::string kernel_digest(const Submission& submission);

std::string hardware_name(const DeviceInfo& device);
std::string_view variant_name(const Submission& submission, const DeviceInfo& device);

}  // namespace hetra::detail
