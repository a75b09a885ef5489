// The steps other than tasks: views, changes of ownership, and waits.
#include "ranks/rank_group.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "ranks/blame.hpp"
#include "ranks/bytes.hpp"
#include "ranks/pages.hpp"
#include "support/text.hpp"
#include "workers/launch_intake.hpp"
#include "workers/waits.hpp"

namespace hetra::detail {
namespace {

// Less is not worth a system call, nor the page faults if it is needed again.
constexpr std::size_t least_released = std::size_t{64} << 10;

}  // namespace

RankGroup::RankGroup(const LocalParts& local, Transport& transport, std::optional<Index> halos,
                     std::function<void()> prepare_thread)
    : local_(local),
      peers_(transport, local.executor, std::move(prepare_thread)),
      messages_(local_, peers_),
      reductions_(messages_, peers_.rank(), peers_.ranks()),
      overlaps_(halos) {}

void RankGroup::require_program_thread(const Label& label) {
  if (!peers_.is_program_thread()) {
    throw UsageError(
        fmt::format("{}: with several ranks, only the thread that made the runtime may use it "
                    "outside a task, since all ranks must submit in one order",
                    label.name));
  }
  peers_.require_no_verdict();
}

void RankGroup::begin_step(const Label& label) {
  require_program_thread(label);
  uses_.clear();
  peers_.journal().mix(label.name);
  peers_.ledger().begin_step(peers_.journal().steps() + 1, label.where);
}

void RankGroup::call(std::string_view name, SourceLine where, const BufferRef& buffer, Mode mode) {
  begin_step({name, where});
  const AccessRecord access{buffer.buffer(), buffer.box(), nullptr, mode};
  const Index elements = note_accesses({&access, buffer.buffer() == nullptr ? 0U : 1U});
  peers_.journal().close_step(Journal::Kind::call, {name, where}, elements);
}

Directory* RankGroup::directory_of(BufferState& buffer) {
  if (!buffer.find<Directory>()) {
    if (buffer.creator != 0 || buffer.is_private || !buffer.writable || !buffer.is_plain)
      return nullptr;
    buffer.attach<Directory>(buffer.extent, buffer.owned() && buffer.first_user == 0, rank(),
                             ranks(), ++buffers_);
  }
  if (!buffer.owned() && !std::exchange(buffer.find<Directory>()->is_lent, true)) {
    lent_.push_back(buffer.new_reference());
  }
  buffer.find<Directory>()->last_step = peers_.journal().steps() + 1;
  if (buffer.find<Directory>()->first_step == 0)
    buffer.find<Directory>()->first_step = buffer.find<Directory>()->last_step;
  return buffer.find<Directory>();
}

void RankGroup::read(BufferState& buffer, const Box3& box, RankId rank) {
  reductions_.close(buffer, box);
  Shipments shipments;
  buffer.find<Directory>()->read(box, rank, shipments);
  messages_.ship(buffer, shipments);
}

void RankGroup::write(BufferState& buffer, const Box3& box, RankId rank) {
  overlaps_.forget(buffer.find<Directory>()->number);
  Shipments shipments;
  buffer.find<Directory>()->write(box, rank, shipments);
  messages_.ship(buffer, shipments);
}

TaskHandle RankGroup::open_view(SourceLine where, const AccessRecord& access, RankId rank) {
  BufferState& buffer = state_of(access);
  const bool is_gather = rank != every_rank && access.mode == Mode::in;
  const bool is_scatter = rank != every_rank && !is_gather;
  peers_.journal().mix(rank.digest() << 8 | static_cast<unsigned>(access.mode));
  const BufferRef whole = buffer.new_reference();
  call(rank == every_rank ? "a host view"
       : is_gather        ? "gather"
                          : "scatter",
       where, whole.slice(access.box, buffer.rank), access.mode);
  held_.require_none_in_the_way("opening this host view");
  if (buffer.find<Directory>()) {
    reductions_.close(buffer, access.box);
    if (needs_old_values(access.mode)) read(buffer, access.box, rank);
  }
  TaskHandle view;
  TaskRef opened;
  std::shared_ptr<Cause> failure;
  try {
    // The other ranks hold a view of nothing, by which they know how long it is open.
    AccessRecord own = access;
    if (rank != every_rank && rank != this->rank()) own.box = {};
    view = local_.waits.open_view(where, own, &opened);
  } catch (...) {
    if (!is_gather) throw;
    failure = cause_of(std::current_exception());
  }
  try {
    if (is_gather) agree_on(failure);
  } catch (...) {
    view.close_view();
    throw;
  }
  if (buffer.find<Directory>() && writes(access.mode)) write(buffer, access.box, rank);
  // A scatter's messages wait for it, and so could those after a wait() hands its memory back.
  held_.add(opened, access, where,
            buffer.find<Directory>() &&
                (is_scatter || (!buffer.owned() && buffer.find<Directory>()->owners().any())));
  return view;
}

void RankGroup::distribute(const BufferRef& buffer, const SharedPartition& portions,
                           SourceLine where) {
  BufferState& state = state_of(buffer);
  peers_.journal().mix(portions->digest());
  call("distribute", where, buffer, Mode::overwrite);
  reductions_.close(state, buffer.box());
  const bool is_unused = state.first_user == 0;
  const std::span<const std::size_t> own = portions->positions_of(rank());
  if (is_unused && state.owned() && own.empty()) state.move_to_cold_memory();
  // Only for what this rank owns. Elsewhere a small copy would take a whole huge page.
  for (const std::size_t position : own) {
    const Box3 part = shifted(portions->portions()[position].box, buffer.box().lo);
    if (state.owned()) use_huge_pages_for_own(host_box_of(state, part));
  }
  if (buffer.box().empty()) return;
  Shipments shipments;
  overlaps_.forget(state.find<Directory>()->number);
  state.find<Directory>()->give(buffer.box(), portions, shipments);
  messages_.ship(state, shipments);
  if (!is_unused) release_foreign_pages(state, buffer.box());
}

void RankGroup::drop_copies(const BufferRef& buffer, SourceLine where) {
  call("drop_copies", where, buffer, Mode::overwrite);
  BufferState& state = state_of(buffer);
  if (!state.find<Directory>()) return;
  reductions_.close(state, buffer.box());
  overlaps_.forget(state.find<Directory>()->number);
  state.find<Directory>()->forget_copies(buffer.box());
  release_foreign_pages(state, buffer.box());
}

// Not those of wrapped memory, which the program may have pinned or mapped from a file.
void RankGroup::release_foreign_pages(BufferState& buffer, const Box3& box) {
  if (!buffer.owned()) return;
  const Index page = getpagesize() / static_cast<Index>(buffer.element_size) + 1;
  Directory& directory = *buffer.find<Directory>();
  std::vector<HostBox> memory;
  std::vector<AccessRecord> accesses;
  for (const Box3& part : directory.take_foreign(box, page)) {
    if (buffer.bytes(part) < least_released) continue;
    memory.push_back(host_box_of(buffer, part));
    accesses.push_back({&buffer, part, nullptr, Mode::overwrite});
  }
  if (accesses.empty()) return;
  std::shift_right(directory.drops.begin(), directory.drops.end(), 1);
  directory.drops.front() = messages_.submit_chore(
      "drop copies", accesses, [memory] { std::ranges::for_each(memory, release_pages); });
}

Peers& RankGroup::collective(std::string_view name, SourceLine where) {
  call(name, where);
  return peers_;
}

void RankGroup::exchange(std::span<const RankAndBuffer> sends,
                         std::span<const RankAndBuffer> receives, SourceLine where) {
  call("exchange", where);
  messages_.exchange(sends, receives);
  keep_pace();
}

void RankGroup::agree_on(const std::shared_ptr<Cause>& own) {
  const auto earlier = [](const std::string& a, const std::string& b) {
    return earlier_blame(a, b);
  };
  throw_blame(peers_.all_combine(own ? written_blame(*own, rank()) : "", earlier), own);
}

void RankGroup::share_outcome(Task& task, std::span<std::byte> result) {
  peers_.journal().mix(task.step);
  call("the get() of a future", task.label.where);
  hand_back_after(task.step);
  agree_on(task.uses_extras ? task.cold_extras.outcome : nullptr);
  if (!task.runs_on.is_one() || result.empty()) return;
  std::string own;
  if (task.runs_on == rank()) own.assign(reinterpret_cast<char*>(result.data()), result.size());
  const std::string value = peers_.all_combine(
      own, [](const std::string& a, const std::string& b) { return a.empty() ? b : a; });
  std::ranges::copy(std::as_bytes(std::span(value)), result.begin());
}

void RankGroup::hand_back(BufferState& buffer) {
  reductions_.close(buffer, buffer.box());
  Shipments shipments;
  buffer.find<Directory>()->first_step = 0;
  if (buffer.find<Directory>()->owners().any()) overlaps_.forget(buffer.find<Directory>()->number);
  buffer.find<Directory>()->hand_back(buffer.box(), shipments);
  messages_.ship(buffer, shipments);
}

void RankGroup::hand_back() {
  reductions_.close_all();
  for (const BufferRef& lent : std::exchange(lent_, {})) {
    state_of(lent).find<Directory>()->is_lent = false;
    hand_back(state_of(lent));
  }
}

// All wrapped memory that the step may have used, since a rank keeps no list of that.
void RankGroup::hand_back_after(std::uint64_t step) {
  std::vector<BufferRef> used;
  for (const BufferRef& lent : lent_) {
    const Directory& directory = *state_of(lent).find<Directory>();
    if (directory.first_step == 0 || step < directory.first_step || directory.last_step < step ||
        held_.holds(*lent.buffer()))
      continue;
    hand_back(state_of(lent));
    used.push_back(lent);
  }
  if (!used.empty()) local_.waits.await_users(used);
}

void RankGroup::bring_home(std::span<const BufferRef> wrapped) {
  if (!peers_.is_program_thread() || peers_.verdict()) return;
  for (const BufferRef& each : wrapped) {
    BufferState& buffer = state_of(each);
    if (!buffer.find<Directory>()) continue;
    reductions_.close(buffer, buffer.box());
    for (const auto& [part, owner] : buffer.find<Directory>()->owners().within(buffer.box())) {
      if (owner == no_rank) read(buffer, part, every_rank);
    }
  }
}

void RankGroup::wait() {
  // Even then the tasks have to end first, since the program is about to free what they use.
  if (peers_.verdict()) local_.waits.drain();
  call("wait()", {});
  held_.require_none_before_wait();
  hand_back();
  agree_on(earliest_error(local_.waits.drain()));
}

std::vector<std::shared_ptr<Failure>> RankGroup::finish() {
  Journal& journal = peers_.journal();
  journal.mix("the end");
  journal.close_step(
      Journal::Kind::call,
      {std::uncaught_exceptions() > 0 ? Journal::left_by_exception : "the runtime's end", {}});
  peers_.ledger().begin_step(journal.steps(), {});
  const bool was_told = peers_.was_verdict_thrown();
  hand_back();
  auto failures = local_.waits.drain();
  try {
    peers_.meet_at_the_end();
  } catch (const RankError&) {
    std::erase_if(failures,
                  [&](const auto& failure) { return failure->cause->error == peers_.verdict(); });
    // A rank that leaves by an exception has that to report.
    if (!was_told && std::uncaught_exceptions() == 0)
      failures.push_back(std::make_shared<Failure>(Failure{cause_of(peers_.verdict())}));
  }
  return failures;
}

}  // namespace hetra::detail
