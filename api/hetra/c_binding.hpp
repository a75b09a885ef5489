// For C++ that offers calls to C programs, with the handles and the errors of hetra.h.
//
//   extern "C" hetra_status set_all(hetra_runtime* runtime, const hetra_buffer* x, double value) {
//     using namespace hetra::c;
//     const auto fill = [&] { runtime_of(runtime).fill(buffer_of<double>(x, "x"), value); };
//     return guarded(__func__, fill);
//   }
//
// A parameter called `what` names an argument in error messages.
#pragma once

#include <hetra/hetra.h>
#include <hetra/runtime.hpp>

#include <any>
#include <complex>
#include <typeinfo>

namespace hetra::detail::c {

// For the exception that is being handled. It keeps the message for hetra_error_message().
hetra_status status_of_exception(const char* call) noexcept;
[[noreturn]] void refuse_null(const char* what);
const BufferRef& ref_of(const hetra_buffer* buffer, const char* what, hetra_type type,
                        int dimensions);
std::any kept_with(hetra_runtime* runtime, const std::type_info& type,
                   const std::function<std::any(Runtime&)>& make);

template <class T>
constexpr hetra_type type_for() {
  if (std::is_same_v<T, std::int32_t>) return HETRA_INT32;
  if (std::is_same_v<T, std::int64_t>) return HETRA_INT64;
  if (std::is_same_v<T, float>) return HETRA_FLOAT;
  if (std::is_same_v<T, double>) return HETRA_DOUBLE;
  if (std::is_same_v<T, std::complex<float>>) return HETRA_FLOAT_COMPLEX;
  if (std::is_same_v<T, std::complex<double>>) return HETRA_DOUBLE_COMPLEX;
  return static_cast<hetra_type>(sizeof(T));
}

}  // namespace hetra::detail::c

namespace hetra::c {

// Returns `status`, and keeps the message for hetra_error_message().
hetra_status report(hetra_status status, std::string_view message) noexcept;

// The body of a C function. What `work` throws becomes a status and a message. It may also
// return a status, such as one from report().
template <class Work>
hetra_status guarded(const char* call, const Work& work) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return HETRA_OK;
    } else {
      return work();
    }
  } catch (...) {
    return detail::c::status_of_exception(call);
  }
}

// All that follows belongs inside guarded(). This ends it with HETRA_USAGE_ERROR, and a message
// that has the function's name in front.
[[noreturn]] void refuse(const std::string& why);

// Refuses a null pointer.
template <class T>
T& given(T* pointer, const char* what) {
  if (pointer == nullptr) detail::c::refuse_null(what);
  return *pointer;
}

// Where a new handle goes. It is null until the call has succeeded.
template <class T>
T*& cleared(T** place, const char* what) {
  return given(place, what) = nullptr;
}

Runtime& runtime_of(hetra_runtime* runtime);
hetra_type type_of(const hetra_buffer* buffer, const char* what);

// Refuses other elements, or more dimensions. The result's indices start at 0.
template <class T, int Rank = 1>
Buffer<T, Rank> buffer_of(const hetra_buffer* buffer, const char* what) {
  return Buffer<T, Rank>(
      detail::c::ref_of(buffer, what, detail::c::type_for<std::remove_const_t<T>>(), Rank));
}

// A copy of the runtime's one `T`, which the first call makes as T(Runtime&).
template <class T>
T kept_with(hetra_runtime* runtime) {
  return std::any_cast<T>(
      detail::c::kept_with(runtime, typeid(T), [](Runtime& own) { return T(own); }));
}

// For a handle of your own: a copyable object, which hetra_stop() ends. Its use is then refused.
class Dependant {
 public:
  Dependant(hetra_runtime* runtime, std::any object);

  template <class T>
  T& as() const {
    if (!object_->has_value()) refuse("its runtime has been stopped");
    T* const object = std::any_cast<T>(object_.get());
    if (object == nullptr) refuse("the handle holds an object of another type");
    return *object;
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

}  // namespace hetra::c
