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
void write_portable_key(const Submission& submission, std::pmr::vector<Index>& key) {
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

// It starts with the address of the code, and so is never that of a portable kernel.
void write_declared_key(const Submission& submission, std::pmr::vector<Index>& key) {
  key.reserve(7 + 16 * submission.operands.size());
  const auto add = [&](const Extent3& numbers) {
    key.insert(key.end(), {numbers[0], numbers[1], numbers[2]});
  };
  key.push_back(reinterpret_cast<std::intptr_t>(submission.type));
  add(submission.call.range.lo);
  add(submission.call.range.hi);
  for (const Operand& operand : submission.operands) {
    key.push_back(operand.neighbourhood ? 1 : 0);
    if (!operand.neighbourhood) continue;
    const AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
    const auto& [follows, offsets] = *operand.neighbourhood;
    key.push_back(static_cast<Index>(access.mode));
    for (const Extent3& numbers :
         {{follows[0], follows[1], follows[2]}, offsets.lo, offsets.hi, access.box.extent()})
      add(numbers);
  }
}

}  // namespace

Analysis::Analysis(const Submission& submission)
    : LaunchKind(has_few_operations(submission.call)),
      footprints_(checked_footprints(submission)),
      operations_(operations_of(*submission.call.portable)) {}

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

template <class Kind>
std::shared_ptr<const Kind> Analyses::find_or_make(const Submission& submission,
                                                   const auto& write_key) {
  std::array<std::byte, 2048> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::vector<Index> key(&arena);
  write_key(submission, key);
  std::uint64_t hash = 0;
  for (const Index word : key) hash = hash * 0x100000001b3U + static_cast<std::uint64_t>(word);

  std::unique_lock lock(lock_);
  const auto known = entries_.find(hash);
  if (known != entries_.end() && std::ranges::equal(known->second.key, key))
    return std::static_pointer_cast<const Kind>(known->second.kind);
  lock.unlock();

  auto kind = std::make_shared<const Kind>(submission);
  lock.lock();
  if (entries_.size() == most_analyses) entries_.clear();
  entries_[hash] = {{key.begin(), key.end()}, kind};
  return kind;
}

std::shared_ptr<const Analysis> Analyses::of(const Submission& submission) {
  return find_or_make<Analysis>(submission, write_portable_key);
}

std::shared_ptr<const DeclaredKind> Analyses::declared_by(const Submission& submission) {
  return find_or_make<DeclaredKind>(submission, write_declared_key);
}

}  // namespace hetra::detail
