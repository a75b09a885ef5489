// The compiled side of c_binding.hpp.
#include <fmt/core.h>

#include <array>

#include "handles.hpp"

namespace hetra::detail::c {

namespace {

std::string name_of(hetra_type type) {
  constexpr std::array names{"INT32",  "INT64",         "FLOAT",
                             "DOUBLE", "FLOAT_COMPLEX", "DOUBLE_COMPLEX"};
  if (type > 0) return fmt::format("HETRA_BYTES({})", type);
  return fmt::format("HETRA_{}", names.at(static_cast<std::size_t>(HETRA_INT32 - type)));
}

}  // namespace

const BufferRef& ref_of(const hetra_buffer* buffer, const char* what, hetra_type type,
                        int dimensions) {
  if (given(buffer, what).type != type)
    refuse(fmt::format("{} has elements of {}, but this call needs {}", what, name_of(buffer->type),
                       name_of(type)));
  if (buffer->dimensions > dimensions)
    refuse(fmt::format("{} cannot have {} dimensions", what, buffer->dimensions));
  return buffer->ref;
}

std::any kept_with(hetra_runtime* runtime, const std::type_info& type,
                   const std::function<std::any(Runtime&)>& make) {
  const std::scoped_lock lock(given(runtime, "the runtime").mutex);
  std::any& object = runtime->kept[type];
  if (!object.has_value()) object = make(runtime->runtime);
  return object;
}

}  // namespace hetra::detail::c

namespace hetra::c {

Runtime& runtime_of(hetra_runtime* runtime) { return given(runtime, "the runtime").runtime; }

hetra_type type_of(const hetra_buffer* buffer, const char* what) {
  return given(buffer, what).type;
}

Dependant::Dependant(hetra_runtime* runtime, std::any object)
    : object_(std::make_shared<std::any>(std::move(object))) {
  const std::scoped_lock lock(given(runtime, "the runtime").mutex);
  // Each new one looks at two earlier ones, so the list stays as short as those that live.
  auto& all = runtime->dependants;
  for (int turn = 0; turn < 2 && !all.empty(); ++turn) {
    all.splice(all.end(), all, all.begin());
    if (all.back().expired()) all.pop_back();
  }
  all.push_back(object_);
}

}  // namespace hetra::c
