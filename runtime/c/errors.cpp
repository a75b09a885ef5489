// Exceptions become codes, and the codes of bodies exceptions.
#include "errors.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include "support/text.hpp"

namespace hetra::detail::c {
namespace {

// Not an Error, whose constructor would wait for tasks.
class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class BodyFailure : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

thread_local std::string last_message;
// Tells whether a body has left a message.
[[gnu::tls_model("initial-exec")]] thread_local unsigned messages = 0;

template <class Kind>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

hetra_status status_of(const std::exception& error) {
  if (is_a<UsageError>(error)) return HETRA_USAGE_ERROR;
  if (is_a<BodyFailure>(error)) return HETRA_TASK_FAILED;
  if (is_a<Cancelled>(error)) return HETRA_CANCELLED;
  if (is_a<DeviceError>(error)) return HETRA_DEVICE_ERROR;
  if (is_a<RankError>(error)) return HETRA_RANK_ERROR;
  if (is_a<FileError>(error)) return HETRA_FILE_ERROR;
  if (is_a<std::bad_alloc>(error)) return HETRA_OUT_OF_MEMORY;
  return is_a<dense::Breakdown>(error) ? HETRA_NO_SOLUTION : HETRA_OTHER_ERROR;
}

}  // namespace

hetra_status status_of_exception(const char* call) noexcept {
  try {
    try {
      throw;
    } catch (const Refusal& refusal) {
      throw UsageError(fmt::format("{}: {}", call, refusal.what()));
    }
  } catch (const std::exception& error) {
    return report(status_of(error), error.what());
  } catch (...) {
    return report(HETRA_OTHER_ERROR, "something was thrown that is no std::exception");
  }
}

void refuse_null(const char* what) { refuse(fmt::format("{} is null", what)); }

void call_body(hetra_body body, const hetra_call& call, FunctionRef<Label()> label) {
  const unsigned before = messages;
  const int result = body(&call);
  if (result == 0) [[likely]]
    return;
  throw BodyFailure(
      fmt::format("{}: {}", describe(label()),
                  messages != before
                      ? last_message
                      : fmt::format("it returned {}, and gave no reason with hetra_fail", result)));
}

}  // namespace hetra::detail::c

namespace hetra::c {

hetra_status report(hetra_status status, std::string_view message) noexcept {
  ++detail::c::messages;
  try {
    detail::c::last_message = std::string(message);  // it may be a part of the old one
  } catch (const std::bad_alloc&) {
    detail::c::last_message.clear();
  }
  return status;
}

void refuse(const std::string& why) { throw detail::c::Refusal(why); }

}  // namespace hetra::c

const char* hetra_error_message() { return hetra::detail::c::last_message.c_str(); }

hetra_status hetra_fail(const char* message) {
  return hetra::c::report(HETRA_TASK_FAILED, message != nullptr ? message : "a body has failed");
}
