// What the handles of hetra.h are, for the libraries that implement its calls.
#pragma once

#include <hetra/hetra.h>
#include <hetra/runtime.hpp>

#include <any>
#include <complex>
#include <list>
#include <mutex>

// NOLINTBEGIN(readability-identifier-naming): hetra.h has named them
struct hetra_runtime {
  explicit hetra_runtime(const hetra::Config& config) : runtime(config), checks(config.check) {}

  hetra::Runtime runtime;
  bool checks;
  // The solvers, which have to go before the runtime even if their handles are still there.
  std::mutex mutex;
  std::any dense_solver;
  std::list<std::weak_ptr<std::any>> dependants;
};

struct hetra_buffer {
  hetra::detail::BufferRef ref;
  hetra_type type = 0;
  int dimensions = 1;
  hetra::detail::Extent3 first;
};
// NOLINTEND(readability-identifier-naming)

namespace hetra::detail::c {

// For the exception that is being handled. It keeps the message for hetra_error_message().
hetra_status status_of_exception(const char* call) noexcept;
hetra_status report(hetra_status status, std::string_view message) noexcept;

// The body of each function of hetra.h.
template <class Work>
hetra_status guarded(const char* call, const Work& work) noexcept {
  try {
    work();
    return HETRA_OK;
  } catch (...) {
    return status_of_exception(call);
  }
}

// The message gets the function's name in front.
[[noreturn]] void refuse(const std::string& why);
[[noreturn]] void refuse_null(const char* what);

template <class T>
T& given(T* pointer, const char* what) {
  if (pointer == nullptr) refuse_null(what);
  return *pointer;
}

// Where a new handle goes. It is null until the call has succeeded.
template <class T>
T*& cleared(T** place, const char* what) {
  return given(place, what) = nullptr;
}

// A solver's object, which hetra_stop() ends.
class Dependant {
 public:
  Dependant(hetra_runtime& runtime, std::any object);

  template <class T>
  T& as() const {
    if (!object_->has_value()) refuse("its runtime has been stopped");
    return *std::any_cast<T>(object_.get());
  }

 private:
  std::shared_ptr<std::any> object_;
};

// Calls visit(T{}) with the element type.
template <class Visit>
void for_floating_type(hetra_type type, const Visit& visit) {
  switch (type) {
    case HETRA_FLOAT:
      return visit(float{});
    case HETRA_DOUBLE:
      return visit(double{});
    case HETRA_FLOAT_COMPLEX:
      return visit(std::complex<float>{});
    case HETRA_DOUBLE_COMPLEX:
      return visit(std::complex<double>{});
    default:
      refuse("the elements must be real or complex numbers");
  }
}

// The buffer, which must have that type and at most so many dimensions.
const BufferRef& ref_of(const hetra_buffer* buffer, const char* what, hetra_type type,
                        int dimensions);

}  // namespace hetra::detail::c
