#include "launch/analyses.hpp"

#include <hetra/error.hpp>

#include <algorithm>
#include <memory_resource>
#include <mutex>

#include "compiler/updates.hpp"

namespace hetra::detail {
namespace {

// One can take 50 KiB.
constexpr std::size_t most_analyses = 512;
constexpr std::size_t most_known_chunks = 32;
constexpr Index most_trivial_operations = 512;

std::atomic<Index> analyses_made{0};

Footprints checked_footprints(const Submission& submission) {
  const Call& call = submission.call;
  std::vector<BoundArgument> bound(submission.operands.size());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const Operand& operand = submission.operands[i];
    if (operand.access < 0) continue;
    const AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
    bound[i] = {access.buffer, access.box, bool{operand.footprint}};
    if (access.mode != Mode::reduce || call.range.size() == 1) continue;
    const std::string problem = mismatch(*call.portable, i, operand.operation);
    if (!problem.empty()) throw UsageError(problem);
  }
  return {call, bound};
}

bool has_few_operations(const Call& call) {
  const auto& nodes = call.portable->nodes;
  return call.range.size() <= most_trivial_operations / (std::ssize(nodes) + 1) &&
         std::ranges::none_of(nodes,
                              [](const ir::Node& node) { return node.op >= ir::Op::loop_while; });
}

// All that the analysis depends on. Of the buffers, that is only which arguments share one and how
// they lie to each other, so swapped buffers and the slices of a sweep have the same key.
void write_key(const Submission& submission, std::pmr::vector<Index>& key) {
  const Call& call = submission.call;
  key.resize(7 + call.portable->accesses->scalars.size() + 7 * submission.operands.size());
  Index* next = key.data();
  *next++ = reinterpret_cast<std::intptr_t>(call.portable);
  for (int d = 0; d < 3; ++d) {
    *next++ = call.range.lo[d];
    *next++ = call.range.hi[d];
  }
  for (const AccessPlan::Term& scalar : call.portable->accesses->scalars)
    *next++ = integer_in(call, scalar);
  for (const Operand& operand : submission.operands) {
    if (operand.access < 0) continue;
    const AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
    const auto first = std::ranges::find(submission.accesses, access.buffer, &AccessRecord::buffer);
    *next++ = (first - submission.accesses.begin()) << 8 |
              static_cast<Index>(operand.operation) << 1 | (operand.footprint ? 1 : 0);
    for (int d = 0; d < 3; ++d) {
      *next++ = access.box.lo[d] - first->box.lo[d];
      *next++ = access.box.hi[d] - access.box.lo[d];
    }
  }
  key.resize(static_cast<std::size_t>(next - key.data()));
}

}  // namespace

Analysis::Analysis(const Submission& submission)
    : footprints_(checked_footprints(submission)),
      operations_(operations_of(*submission.call.portable)),
      is_trivial_(has_few_operations(submission.call)),
      serial_(++analyses_made),
      cpu_seconds_(is_trivial_ ? 0 : -1) {}

Footprint Analysis::footprint(std::size_t argument, const Box3& chunk) const {
  const auto entry = [&]() -> std::optional<Footprint>& {
    auto known = std::ranges::find(chunks_, chunk, &KnownChunk::box);
    if (known == chunks_.end()) {
      if (chunks_.size() == most_known_chunks) chunks_.clear();
      known = chunks_.insert(chunks_.end(), {chunk});
    }
    if (known->footprints.size() <= argument) known->footprints.resize(argument + 1);
    return known->footprints[argument];
  };
  if (const std::scoped_lock lock(lock_); const auto& known = entry()) return *known;
  Footprint footprint = footprints_.of(argument, chunk);
  const std::scoped_lock lock(lock_);
  entry() = footprint;
  return footprint;
}

bool Analysis::separable(int dimension) const {
  std::atomic<Answer>& known = separable_[static_cast<std::size_t>(dimension)];
  if (known == Answer::unknown) known = footprints_.separable(dimension) ? Answer::yes : Answer::no;
  return known == Answer::yes;
}

const std::optional<Stencil>& Analysis::stencil() const {
  std::call_once(has_stencil_, [this] { stencil_ = footprints_.stencil(); });
  return stencil_;
}

// A longer time may only mean that the thread lost its core, so it is believed a step at a time.
void Analysis::note_cpu_seconds(double seconds) const {
  const double before = cpu_seconds();
  if (seconds > 0.8 * before && seconds < 1.25 * before) return;  // other cores keep the cache line
  cpu_seconds_.store(before > 0 ? std::min(seconds, 4 * before) : seconds,
                     std::memory_order_relaxed);
}

std::shared_ptr<const Analysis> Analyses::of(const Submission& submission) {
  std::array<std::byte, 2048> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::vector<Index> key(&arena);
  write_key(submission, key);
  std::uint64_t hash = 0;
  for (const Index word : key) hash = hash * 0x100000001b3U + static_cast<std::uint64_t>(word);

  std::unique_lock lock(lock_);
  const auto known = entries_.find(hash);
  if (known != entries_.end() && std::ranges::equal(known->second.key, key))
    return known->second.analysis;
  lock.unlock();

  auto analysis = std::make_shared<const Analysis>(submission);
  lock.lock();
  if (entries_.size() == most_analyses) entries_.clear();
  entries_[hash] = {{key.begin(), key.end()}, analysis};
  return analysis;
}

}  // namespace hetra::detail
