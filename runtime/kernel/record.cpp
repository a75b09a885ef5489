#include <hetra/detail/symbolic/record.hpp>

#include <memory>
#include <mutex>

#include "ir.hpp"
#include "kernel/access_plan.hpp"
#include "kernel/recorder.hpp"
#include "simplify.hpp"

namespace hetra::detail::symbolic {

struct Recording {
  ir::Kernel kernel;
  const Recording* next = nullptr;
};

namespace {

// A plain variable that the code of a block changes is changed once, while recording, however
// often the block runs later. That shows as IR that depends on how often the code was run.
void refuse_native_effects(const Recorder& recorder, const ir::Kernel& signature, void (*body)()) {
  for (const Site site : recorder.sites()) {
    for (const int runs : {0, 2}) {
      Recorder probe(signature, {site, runs});
      body();
      const Site hidden = runs == 0 ? site : nullptr;
      if (probe.transcript(hidden) != recorder.transcript(hidden)) {
        recorder.refuse(
            "the body of a k::when, k::select or loop changes a plain C++ variable, which a device "
            "cannot follow; declare it as `auto count = k::var(i, 0)`");
      }
    }
  }
}

ir::Kernel record(const ir::Kernel& signature, void (*body)()) {
  Recorder recorder(signature, {});
  body();
  refuse_native_effects(recorder, signature, body);
  ir::Kernel kernel = simplified(recorder.kernel());
  kernel.accesses = std::make_shared<const AccessPlan>(plan_accesses(kernel));
  return kernel;
}

const ir::Kernel* find(const Recordings& recordings, std::string_view name) {
  for (const Recording* at = recordings.load(std::memory_order_acquire); at; at = at->next) {
    if (at->kernel.name == name) return &at->kernel;
  }
  return nullptr;
}

}  // namespace

const ir::Kernel& find_or_record(Recordings& recordings, std::string_view name, int rank,
                                 std::initializer_list<ir::Parameter> parameters, void (*body)()) {
  if (const ir::Kernel* known = find(recordings, name)) return *known;

  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (const ir::Kernel* known = find(recordings, name)) return *known;
  const ir::Kernel signature{.name = std::string(name), .rank = rank, .parameters = parameters};
  // Never freed, so that a runtime with static lifetime can still use it as it drains.
  const auto* added = new Recording{record(signature, body), recordings.load()};
  recordings.store(added, std::memory_order_release);
  return added->kernel;
}

}  // namespace hetra::detail::symbolic
