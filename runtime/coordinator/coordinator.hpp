#pragma once

#include <hetra/config.hpp>
#include <hetra/policy.hpp>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "coordinator/loop_placer.hpp"
#include "coordinator/piece_placer.hpp"
#include "coordinator/placer.hpp"
#include "coordinator/sharing.hpp"
#include "coordinator/shortcuts.hpp"
#include "issue/device_messages.hpp"

namespace hetra::detail {

// Everything that involves a device's memory: it splits or places ready work, and moves data. It
// is driven by completions and runs in a strand, so no CPU task can keep a device waiting.
// Its functions may be called from any thread, and their callbacks run in the strand.
class Coordinator {
 public:
  using Ended = std::function<void(std::exception_ptr)>;

  struct Ticket {
    const Workload* workload = nullptr;
    std::function<bool()> claim;  // false: it is not to run after all; it may throw
    Ended ended;
    // A ticket may come as soon as the tasks before it have been planned. This says whether some
    // are still running, and the next gives the ticket back, to come again once they have ended.
    std::function<bool()> is_ahead;
    std::function<void()> postpone;
    std::function<void()> planned;  // the tasks after it may come now
  };

  Coordinator(DeviceTable& devices, Executor& executor, Tracer* tracer, const Config& config,
              const Machine& machine, RunMode mode, const std::function<Powers()>& powers);
  // Joins the strand's thread, and keeps and explains what was learned. All work has ended.
  // `chains` is what --explain says of the launches that did not come here.
  void stop(std::string_view chains);

  bool has_accelerators() const { return devices_.has_accelerators(); }
  CpuOrder cpu_order() const { return placer_.cpu_order(); }
  // Whether the workers may run it at once, in place of execute(). A kernel that cannot be split
  // has to follow its data, so the scheduler sees it whenever devices hold some of that.
  bool waves_through(const Workload& workload, bool is_on_devices) {
    return workload.submission().form == Form::kernel &&
           (workload.length() > 1 || !is_on_devices) &&
           shortcuts_.take(workload, Shortcuts::Purpose::any);
  }
  // A launch that other devices could run needs one of these to be part of a chain.
  Shortcuts& shortcuts() { return shortcuts_; }
  void execute(Ticket ticket);
  void stage_on_host(TaskId task, std::vector<Need> needs, Ended ended);
  // The same for a chain. Its loop must not take that for something that the program does.
  void stage_chain_on_host(TaskId first, std::vector<Need> needs, Ended ended);

  // The GPU whose memory MPI may be given, or null. The next two need one: see DeviceMessages.
  Device* gpu_for_messages() const { return messages_ ? &messages_->device() : nullptr; }
  // If the need reads, the block then holds the box. It is null if the message takes the host.
  void prepare_message(Need need, std::function<void(DeviceMessages::Block)> prepared);
  void unpack_message(Need need, DeviceMessages::Block block, Ended ended);

  // While one lives, launches are not held back for others to come, since its thread is waiting.
  class Waiter {
   public:
    explicit Waiter(Coordinator& coordinator) : issuer_(coordinator.stager_.issuer()) {
      issuer_.note_waiter();
    }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    ~Waiter() { issuer_.forget_waiter(); }

   private:
    Issuer& issuer_;
  };

  bool anything_lent() { return lends_queued_ > 0 || stager_.anything_lent(); }
  // For each wait(), even if nothing is lent: on a device, a loop would pay for it.
  void note_hand_back() { loops_.note_hand_back(); }
  void hand_back_wrapped(Ended ended);
  void hand_back(std::vector<BufferPart> parts, Ended ended);
  // Wrapped memory that devices hold has become writable.
  void lend(std::shared_ptr<BufferState> buffer);
  void discard(std::shared_ptr<BufferState> buffer);

  // Sets the pieces' devices, and returns once it has. Throws what a policy does.
  void place(const std::shared_ptr<PieceSet>& pieces);

  DeviceUsage usage(DeviceId device) const;
  Tuner& tuner() { return tuner_; }

 private:
  struct Entry {
    explicit Entry(Ticket order) : ticket(std::move(order)) {}

    Ticket ticket;
    std::optional<Sharing> sharing;
    std::optional<LoopPlacer::Passage> passage;
    bool is_placed = false;
    bool is_shared = false;
    bool is_pinned_ahead = false;
    std::optional<double> seconds_ahead;  // if it was admitted ahead, and is not pinned
  };
  using Entries = std::list<Entry>;
  using Queue = std::map<TaskId, Entries::iterator>;

  void admit(Entries::iterator entry);
  bool has_room_ahead() const;
  void admit_in_order();
  void postpone(Entries::iterator entry);
  void supply_soon();
  bool claim(Entries::iterator entry);
  void grant_shortcut(const Sharing& sharing);
  void end(Entries::iterator entry, std::exception_ptr error);

  DeviceTable& devices_;
  const bool explaining_;
  const bool times_everything_;
  const bool tiles_;
  Strand strand_;
  Programs programs_;
  Stager stager_;
  std::optional<DeviceMessages> messages_;
  Tuner tuner_;
  StartUps start_ups_;
  Engine engine_;
  Families families_;
  std::unique_ptr<Splitter> splitter_;
  Placer placer_;
  LoopPlacer loops_;
  PiecePlacer pieces_;
  Shortcuts shortcuts_;
  std::mutex arrivals_mutex_;
  Entries arrivals_;  // any thread adds to these
  Entries entries_;
  Queue arrived_;
  // Those that wait for others to end, because too many are ahead, or are being shared.
  Queue deferred_ahead_;
  Queue deferred_pinned_;
  Queue deferred_shared_;
  int ahead_ = 0;
  int pinned_ahead_ = 0;
  double seconds_ahead_ = 0;
  int shared_ = 0;
  bool is_supply_queued_ = false;
  std::atomic<int> lends_queued_{0};
};

}  // namespace hetra::detail
