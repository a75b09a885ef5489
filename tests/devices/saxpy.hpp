#pragma once

#include <hetra/detail/symbolic/record.hpp>

#include "devices/harness.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {

// y[i] += a * x[i] on words, with only a portable body.
inline detail::Call saxpy_work(std::uint32_t a) {
  using namespace detail;
  return {
      .name = "saxpy",
      .arguments = {scalar(a), words_argument, words_argument},
      .portable = &recorded<1, decltype(samples::saxpy), ScalarParameter<std::uint32_t>,
                            ViewParameter<const std::uint32_t, 1>, ViewParameter<std::uint32_t, 1>>(
          "saxpy")};
}

}  // namespace hetra::test
