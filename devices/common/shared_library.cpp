#include "common/shared_library.hpp"

#include <hetra/error.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <utility>

namespace hetra::detail {

SharedLibrary::SharedLibrary(std::string name, Lookup lookup)
    : name_(std::move(name)),
      lookup_(lookup),
      handle_(dlopen(name_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw DeviceError(dlerror());
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = lookup_ == Lookup::process_first ? dlsym(RTLD_DEFAULT, symbol) : nullptr;
  if (address == nullptr) address = dlsym(handle_, symbol);
  if (address == nullptr) throw DeviceError(fmt::format("{} has no {}", name_, symbol));
  return address;
}

}  // namespace hetra::detail
