#pragma once

#include <string>
#include <string_view>

namespace hetra::detail::cuda {

// Links a relocatable CUBIN with libcudadevrt.a, which launches from a kernel need. Opens nvJitLink
// on first use. Throws DeviceError with its log.
std::string linked_with_device_runtime(std::string_view name, const std::string& cubin,
                                       int architecture);

}  // namespace hetra::detail::cuda
