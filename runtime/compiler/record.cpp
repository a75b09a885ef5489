#include <hetra/detail/symbolic/record.hpp>
#include <hetra/error.hpp>

#include <fmt/core.h>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "compiler/access_plan.hpp"
#include "compiler/recorder.hpp"
#include "compiler/reducing_form.hpp"
#include "compiler/updates.hpp"
#include "ir.hpp"
#include "simplify.hpp"

namespace hetra::detail::symbolic {

namespace {

// A plain variable that the code of a block changes is changed once, while recording, however
// often the block runs later. That shows as IR that depends on how often the code was run.
void refuse_native_effects(const Recorder& recorder, const ir::Kernel& signature, void (*body)()) {
  const auto require_same = [&](Probe how, Probe hidden) {
    Recorder probe(signature, how);
    probe.record(body);
    if (probe.transcript(hidden) != recorder.transcript(hidden)) {
      recorder.refuse(
          "the body of a k::when, k::select or loop, or what follows a k::exit_if, changes a plain "
          "C++ variable, which a device "
          "cannot follow; declare it as `auto count = k::var(i, 0)`");
    }
  };
  for (const Site site : recorder.sites()) {
    require_same({site, 0}, {site});
    require_same({site, 2}, {});
  }
  for (std::size_t exit = 0; exit < recorder.exits(); ++exit)
    require_same({.exit = exit}, {.exit = exit});
}

// A body's native conditions and loops can depend on globals too, and each outcome needs its own
// code.
constexpr std::size_t most_structures = 16;
// Each is a parameter of the generated kernel, whose size OpenCL limits to 1 KiB.
constexpr std::size_t most_globals = 64;

using Constants = std::vector<std::uint64_t>;

ir::Kernel signature_of(const PortableBody& body, std::string_view name) {
  return {.name = std::string(name),
          .rank = body.rank,
          .parameters = {body.parameters.begin(), body.parameters.end()}};
}

[[noreturn]] void refuse_globals(std::string_view name, std::string_view problem) {
  throw UsageError(fmt::format("kernel '{}': {}; pass what changes to parallel_for as an argument",
                               name, problem));
}

}  // namespace

// The IR for one choice of which constants are parameters.
class Version {
 public:
  static constexpr int fixed = -1;

  // `parameters` has an entry for each constant: `fixed`, or which of the added parameters it is.
  Version(ir::Kernel raw, std::vector<int> parameters) : parameters_(std::move(parameters)) {
    const std::size_t given = raw.parameters.size();
    for (std::size_t at = 0; ir::Node & node : raw.nodes) {
      if (!is_constant_of_body(node)) continue;
      const int added = parameters_[at++];
      if (added == fixed) continue;
      if (std::cmp_equal(added, leaders_.size())) {
        leaders_.push_back(at - 1);
        raw.parameters.push_back({.type = node.type});
      }
      node = {.op = Op::scalar, .type = node.type, .parameter = static_cast<int>(given) + added};
    }
    kernel_ = simplified(std::move(raw));
    kernel_.accesses = std::make_shared<const AccessPlan>(plan_accesses(kernel_));
    kernel_.updates = std::make_shared<const std::vector<Updates>>(updates_in(kernel_));
    kernel_.reducing_form = reducing_form_of(kernel_);
  }

  const std::vector<int>& parameters() const { return parameters_; }
  bool has_globals() const { return !leaders_.empty(); }

  bool serves(const Constants& now, const Constants& first) const {
    for (std::size_t at = 0; at < now.size(); ++at) {
      const int added = parameters_[at];
      if (now[at] != (added == fixed ? first[at] : now[leaders_[added]])) return false;
    }
    return true;
  }

  Constants globals(const Constants& now) const {
    Constants values;
    values.reserve(leaders_.size());
    for (const std::size_t leader : leaders_) values.push_back(now[leader]);
    return values;
  }

  const ir::Kernel& kernel() const { return kernel_; }

 private:
  std::vector<int> parameters_;
  std::vector<std::size_t>
      leaders_;  // for each added parameter, the first constant that it replaces
  ir::Kernel kernel_;
};

// One recording. It serves every call of the body that differs from it only in constants.
class Structure {
 public:
  Structure(const Recorder& recorder, Fingerprint fingerprint)
      : recording_{recorder.kernel(), recorder.array_indices()}, fingerprint_(fingerprint) {
    for (const ir::Node& node : recording_.kernel.nodes) {
      if (!is_constant_of_body(node)) continue;
      first_.push_back(node.bits);
      types_.push_back(node.type);
    }
    latest_ =
        &versions_.emplace_back(recording_.kernel, std::vector(first_.size(), Version::fixed));
  }

  const Fingerprint& fingerprint() const { return fingerprint_; }
  Recording* doubted() { return recording_.fidelity == Fidelity::faithful ? nullptr : &recording_; }
  const Version& latest() const { return *latest_.load(std::memory_order_acquire); }

  const Version& version_for(const Constants& now, std::string_view name) {
    if (const Version& known = latest(); known.serves(now, first_)) return known;
    const std::scoped_lock lock(mutex_);
    if (latest().serves(now, first_)) return latest();
    // Constants that have always been equal, such as the uses of one global, share a parameter.
    std::map<std::tuple<int, Type, std::uint64_t, std::uint64_t>, int> groups;
    std::vector<int> parameters = latest().parameters();
    for (std::size_t at = 0; at < now.size(); ++at) {
      if (parameters[at] == Version::fixed && now[at] == first_[at]) continue;
      parameters[at] =
          groups.try_emplace({parameters[at], types_[at], first_[at], now[at]}, groups.size())
              .first->second;
    }
    if (groups.size() > most_globals)
      refuse_globals(
          name, fmt::format("it reads more than {} global values that have changed", most_globals));
    latest_ = &versions_.emplace_back(recording_.kernel, std::move(parameters));
    return versions_.back();
  }

 private:
  Recording recording_;
  const Fingerprint fingerprint_;
  Constants first_;
  std::vector<Type> types_;
  std::mutex mutex_;
  std::list<Version> versions_;
  std::atomic<const Version*> latest_;
};

// Those of one body under one name.
class NamedRecordings {
 public:
  bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }

  Structure& structure_for(const PortableBody& body, std::string_view name, Fingerprint now) {
    if (Structure* known = find(now)) return *known;
    const std::scoped_lock lock(mutex_);
    if (Structure* known = find(now)) return *known;
    if (count_ == most_structures) {
      refuse_globals(
          name, fmt::format(
                    "globals have steered its conditions or its loops' bounds in more than {} ways",
                    most_structures));
    }
    const ir::Kernel signature = signature_of(body, name);
    Recorder recorder(signature, {});
    recorder.record(body.record);
    refuse_native_effects(recorder, signature, body.record);
    if (Constants again; body.list_constants(again) != now)
      refuse_globals(name, "it does something else each time that it is called, as rand() would");
    structures_[count_] = std::make_unique<Structure>(recorder, now);
    return *structures_[count_++];
  }

 private:
  Structure* find(const Fingerprint& now) const {
    for (const auto& known : std::span(structures_).first(count_.load(std::memory_order_acquire))) {
      if (known->fingerprint().structure == now.structure) return known.get();
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::array<std::unique_ptr<Structure>, most_structures> structures_;
  std::atomic<std::size_t> count_{0};
};

class Recordings {
 public:
  explicit Recordings(std::string_view name) : first_name_(name) {}

  static NamedRecordings& of(PortableBody& body, std::string_view name) {
    Recordings* known = body.recordings.load(std::memory_order_acquire);
    if (known == nullptr) {
      auto made = std::make_unique<Recordings>(name);
      if (body.recordings.compare_exchange_strong(known, made.get())) known = made.release();
    }
    if (name == known->first_name_) return known->first_;
    const std::scoped_lock lock(known->mutex_);
    return known->others_[std::string(name)];
  }

 private:
  const std::string first_name_;  // most bodies have no other, and are found without a lock
  NamedRecordings first_;
  std::mutex mutex_;
  std::unordered_map<std::string, NamedRecordings> others_;
};

Recorded find_or_record(PortableBody& body, Fingerprinter fingerprinter, std::string_view name) {
  NamedRecordings& recordings = Recordings::of(body, name);
  if (recordings.empty()) {
    // A recording refuses a body that is too long at once, while a replay would run all of it.
    Recorder(signature_of(body, name), {}).record(body.record);
  }
  const Fingerprint now = fingerprinter();
  Structure& structure = recordings.structure_for(body, name, now);
  if (const Version& latest = structure.latest();
      !latest.has_globals() && now == structure.fingerprint())
    return {&latest.kernel(), structure.doubted(), now};
  Constants constants;
  if (body.list_constants(constants) != now)
    refuse_globals(name, "a global that it reads changed during the launch");
  const Version& version = structure.version_for(constants, name);
  // The recording holds the first values of the globals, so only a launch with those can test it.
  Recording* doubted = structure.doubted();
  if (now != structure.fingerprint() && doubted != nullptr &&
      doubted->fidelity == Fidelity::untested)
    doubted = nullptr;
  return {&version.kernel(), doubted, now, version.globals(constants)};
}

}  // namespace hetra::detail::symbolic
