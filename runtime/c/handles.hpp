// What the handles of hetra.h are.
#pragma once

#include <hetra/c_binding.hpp>

#include <list>
#include <map>
#include <mutex>
#include <typeindex>

// NOLINTBEGIN(readability-identifier-naming): hetra.h has named them
struct hetra_runtime {
  explicit hetra_runtime(const hetra::Config& config) : runtime(config), checks(config.check) {}

  hetra::Runtime runtime;
  bool checks;
  // The libraries' objects, which have to go before the runtime even if their handles are still
  // there.
  std::mutex mutex;
  std::map<std::type_index, std::any> kept;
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

using hetra::c::cleared;
using hetra::c::for_floating_type;
using hetra::c::given;
using hetra::c::guarded;
using hetra::c::refuse;
using hetra::c::report;

}  // namespace hetra::detail::c
