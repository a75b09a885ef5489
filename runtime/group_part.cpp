#include "group_part.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include "memory/buffer_state.hpp"
#include "support/box_map.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

thread_local const GroupPart* innermost_part = nullptr;

}  // namespace

GroupPart::GroupPart(const Core& core, std::atomic<int>& open, const Task* parent,
                     const Label& group, std::vector<AccessRecord> declared)
    : core_(core),
      open_(open),
      parent_(parent),
      group_(group),
      declared_(std::move(declared)),
      outer_(std::exchange(innermost_part, this)) {
  ++open_;
}

GroupPart::~GroupPart() {
  --open_;
  innermost_part = outer_;
}

const GroupPart* GroupPart::current(const Core& core, const Task* parent) {
  const GroupPart* part = innermost_part;
  return part != nullptr && &part->core_ == &core && part->parent_ == parent ? part : nullptr;
}

bool GroupPart::covers(const AccessRecord& access) const {
  const auto allows = [&](const AccessRecord& declared) {
    return declared.buffer == access.buffer && (writes(declared.mode) || !writes(access.mode));
  };
  for (const AccessRecord& declared : declared_) {
    if (allows(declared) && contains(declared.box, access.box)) return true;
  }
  BoxMap<bool> allowed(state_of(access).extent);
  for (const AccessRecord& declared : declared_) {
    if (allows(declared)) allowed.assign(declared.box, true);
  }
  bool is_covered = true;
  allowed.visit(access.box, [&](const Box3& /*piece*/, bool is) { is_covered = is_covered && is; });
  return is_covered;
}

void GroupPart::require_declared(const Label& member,
                                 std::span<const AccessRecord> accesses) const {
  for (const AccessRecord& access : accesses) {
    const BufferState& buffer = state_of(access);
    if (!buffer.writable || buffer.is_private || covers(access)) continue;
    misuse(member, fmt::format("it {} {} of {}, which the group '{}' has not declared for this "
                               "part. For a temporary, use scratch() or a private_buffer()",
                               writes(access.mode) ? "writes" : "reads",
                               describe(access.box, buffer.rank), describe(buffer), group_.name));
  }
}

void GroupPart::refuse(SourceLine where, std::string_view call) const {
  throw UsageError(fmt::format(
      "{}: {}: the group '{}' is expanded on one rank only, so its function may only submit tasks",
      describe(where.line > 0 ? where : group_.where), call, group_.name));
}

}  // namespace hetra::detail
