#include "cpu/cpu_device.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "common/host_memory.hpp"
#include "idle_helpers.hpp"

namespace hetra::detail {
namespace {

// One launch, shared among workers. Each core starts on the same run of pieces every time, which
// keeps its cache warm, and then helps the others. The last job to run frees it.
class SharedLaunch {
 public:
  static void start(Workers& workers, Launch launch, Done done) {
    auto* shared = new SharedLaunch(workers, std::move(launch), std::move(done));
    Share* const first = shared->shares_.data();
    const std::size_t count = shared->shares_.size();
    for (std::size_t i = 0; i < count; ++i) workers.push(first[i]);
  }

 private:
  struct alignas(64) Share : Job {
    SharedLaunch* owner = nullptr;
    std::atomic<int> next{0};
    int end = 0;
  };

  SharedLaunch(Workers& workers, Launch launch, Done done)
      : workers_(workers),
        launch_(std::move(launch)),
        done_(std::move(done)),
        pieces_(launch_.pieces),
        shares_(static_cast<std::size_t>(std::min(pieces_, workers.cores()))),
        unfinished_(pieces_),
        jobs_(static_cast<int>(shares_.size())) {
    const int count = jobs_;
    for (int i = 0; i < count; ++i) {
      Share& share = shares_[static_cast<std::size_t>(i)];
      share.run = [](Job& job) noexcept -> Job* {
        static_cast<Share&>(job).owner->take_part();
        return nullptr;
      };
      share.priority = launch_.priority;
      share.owner = this;
      share.next = pieces_ * i / count;
      share.end = pieces_ * (i + 1) / count;
    }
  }

  void take_part() {
    const auto home = static_cast<std::size_t>(std::max(0, workers_.current_core()));
    const double start = launch_.on_share ? host_seconds() : 0;
    std::optional<IdleHelpers> helpers;
    if (launch_.shares_loops) helpers.emplace(workers_, launch_.priority);
    int finished = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(home + i) % shares_.size()];
      for (int piece = 0; share.next < share.end && (piece = share.next++) < share.end;
           ++finished) {
        run_piece(piece);
      }
    }
    helpers.reset();
    if (finished > 0 && launch_.on_share) {
      launch_.on_share(static_cast<int>(home), start, host_seconds());
    }
    if (finished > 0 && unfinished_.fetch_sub(finished) == finished) {
      outcome_.end = host_seconds();
      done_(Outcome(std::move(outcome_)));
    }
    if (jobs_.fetch_sub(1) == 1) delete this;
  }

  void run_piece(int piece) {
    if (failed_) return;
    if (!started_ && !started_.exchange(true)) outcome_.start = host_seconds();
    try {
      if (launch_.run_piece) return launch_.run_piece(launch_, piece);
      const Box3 box = pieces_ == 1 ? launch_.chunk : launch_.piece(piece);
      if (!box.empty()) launch_.call->cpu(box, launch_.views);
    } catch (...) {
      if (!failed_.exchange(true)) outcome_.error = std::current_exception();
    }
  }

  Workers& workers_;
  Launch launch_;
  Done done_;
  const int pieces_;
  std::vector<Share> shares_;
  std::atomic<bool> started_{false};
  std::atomic<bool> failed_{false};
  std::atomic<int> unfinished_;
  std::atomic<int> jobs_;
  Outcome outcome_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(const Topology& topology, Workers& workers)
      : workers_(workers), info_(cpu_info(topology.model, workers.cores(), topology.memory)) {}

  const DeviceInfo& info() const override { return info_; }
  bool reaches(const Device& peer) const override { return &peer == this; }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return allocate_on_host(*this, bytes);
  }

  EventPointer copy(const Copy& copy, Order /*order*/, Done done) override {
    const double start = host_seconds();
    copy_on_host(copy);
    done({nullptr, start, host_seconds()});
    return nullptr;
  }

  // The program's own compiler has already made the code.
  std::unique_ptr<Program> compile(const Call& /*call*/, Specialisation /*how*/,
                                   std::stop_token /*stop*/) override {
    return nullptr;
  }

  EventPointer launch(Launch launch, Order /*order*/, Done done) override {
    SharedLaunch::start(workers_, std::move(launch), std::move(done));
    return nullptr;
  }

 private:
  Workers& workers_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const Topology& topology, Workers& workers) {
  return std::make_unique<CpuDevice>(topology, workers);
}

}  // namespace hetra::detail
