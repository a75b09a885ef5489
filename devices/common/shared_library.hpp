// Drivers are opened at run time, so that one binary also starts where they are missing.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

namespace hetra::detail {

// A library stays loaded for good: a driver leaves threads and exit handlers behind it.
class SharedLibrary {
 public:
  enum class Lookup : std::uint8_t {
    library,
    process_first,  // as the linker would, so that a tool in LD_PRELOAD can take the calls
  };

  // Throws DeviceError with the dynamic loader's message.
  explicit SharedLibrary(std::string name, Lookup lookup = Lookup::library);

  // Throws DeviceError if the library has no such function.
  template <class Pointer>
  Pointer function(const char* name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

 private:
  void* address_of(const char* symbol) const;

  std::string name_;
  Lookup lookup_;
  void* handle_;
};

}  // namespace hetra::detail

// Declares a member of a function table, with the name and type that the SDK's header gives the
// function, and fills it from the table's `library`. The name is quoted after macro expansion,
// since cuda.h turns cuMemAlloc into cuMemAlloc_v2 and the driver exports both.
#define HETRA_DRIVER_FUNCTION(name)                                                    \
  std::add_pointer_t<decltype(::name)> name = /* NOLINT(bugprone-macro-parentheses) */ \
      library.function<decltype(&::name)>(HETRA_QUOTE(name))
#define HETRA_QUOTE(text) #text
