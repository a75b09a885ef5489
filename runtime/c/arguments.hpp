// The general way from the arguments of hetra.h to a Submission, and back to what a body gets.
#pragma once

#include "conversions.hpp"

struct hetra_future {  // NOLINT(readability-identifier-naming): hetra.h has named it
  hetra::detail::TaskHandle task;
};

namespace hetra::detail::c {

// What is given for one task or launch. No pointer in it is null.
struct Request {
  Request(SourceLine where, hetra_runtime* own_runtime, const hetra_code* own_code, int count,
          const hetra_argument* own_arguments, const hetra_hints* own_hints);

  hetra_runtime& runtime;
  const hetra_code& code;
  Label label;
  std::span<const hetra_argument> arguments;
  hetra_hints hints;
};

// Makes a task or launch with submit(), and gives its future to a caller that wants one.
hetra_status submitted(const char* call, hetra_future** future, const auto& submit) {
  return guarded(call, [&] {
    if (future == nullptr) return (void)submit();
    *future = nullptr;
    auto made = std::make_unique<hetra_future>();
    made->task = submit();
    *future = made.release();
  });
}

// Adds the arguments, the bodies and the hints to a submission that has its form and range.
void describe_request(Submission& submission, const Request& request);

}  // namespace hetra::detail::c
