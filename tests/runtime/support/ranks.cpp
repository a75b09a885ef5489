#include "runtime/support/ranks.hpp"

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "runtime/support/machines.hpp"

namespace hetra::test {
namespace {

// As with a rendezvous, the sender's memory is read only when the receiver has asked for it.
struct Flight {
  int from = 0;
  std::span<const std::byte> bytes;
  void* token = nullptr;
};

struct Network {
  explicit Network(int ranks) : queued(ranks), ended(ranks), posted(ranks), meeting(ranks) {}

  std::mutex mutex;
  std::vector<std::deque<Flight>> queued;
  std::vector<std::vector<void*>> ended;
  std::vector<std::string> posted;
  std::barrier<> meeting;
};

class MemoryTransport final : public detail::Transport {
 public:
  MemoryTransport(Network& network, int rank, const Cluster& cluster)
      : network_(network),
        rank_(rank),
        allows_any_thread_(cluster.allows_any_thread),
        watch_memory_(cluster.watch_memory),
        random_(rank) {}

  int rank() const override { return rank_; }
  int ranks() const override { return static_cast<int>(network_.queued.size()); }
  int node() const override { return rank_; }
  bool allows_any_thread() const override { return allows_any_thread_; }
  bool takes_device_memory() const override { return bool{watch_memory_}; }

  std::vector<std::string> all_gather(const std::string& own) override {
    network_.posted[rank_] = own;
    network_.meeting.arrive_and_wait();
    std::vector<std::string> all = network_.posted;
    network_.meeting.arrive_and_wait();
    return all;
  }

  void send(int to, std::span<const std::byte> bytes, void* token) override {
    if (!allows_any_thread_ && std::this_thread::get_id() != maker_) std::abort();
    if (watch_memory_) watch_memory_(bytes.size());
    const std::scoped_lock lock(network_.mutex);
    network_.queued[to].push_back({rank_, bytes, token});
  }

  std::optional<Arrival> probe() override {
    const std::scoped_lock lock(network_.mutex);
    std::deque<Flight>& queue = network_.queued[rank_];
    if (queue.empty() || random_() % 4 == 0) return std::nullopt;
    const auto first =
        std::ranges::find(queue, queue[random_() % queue.size()].from, &Flight::from);
    const Flight& flight = probed_[++handles_] = *first;
    queue.erase(first);
    return Arrival{flight.from, flight.bytes.size(), handles_};
  }

  void receive_now(const Arrival& arrival, std::byte* to) override {
    const Flight flight = probed_.extract(arrival.handle).mapped();
    std::ranges::copy(flight.bytes, to);
    const std::scoped_lock lock(network_.mutex);
    network_.ended[flight.from].push_back(flight.token);
  }

  void receive(const Arrival& arrival, std::byte* to, void* token) override {
    if (watch_memory_) watch_memory_(arrival.bytes);
    receive_now(arrival, to);
    const std::scoped_lock lock(network_.mutex);
    network_.ended[rank_].push_back(token);
  }

  void collect(std::vector<void*>& tokens) override {
    const std::scoped_lock lock(network_.mutex);
    std::vector<void*>& ended = network_.ended[rank_];
    for (; !ended.empty() && random_() % 4 > 0; ended.pop_back()) {
      std::swap(ended[random_() % ended.size()], ended.back());
      tokens.push_back(ended.back());
    }
  }

 private:
  Network& network_;
  int rank_;
  bool allows_any_thread_;
  std::function<void(std::size_t)> watch_memory_;
  std::thread::id maker_ = std::this_thread::get_id();
  std::minstd_rand random_;
  std::map<std::uintptr_t, Flight> probed_;
  std::uintptr_t handles_ = 0;
};

// The tests' launcher sets it.
int job_size() {
  const char* size = std::getenv("TEST_RANKS");
  return size == nullptr ? 0 : std::stoi(size);
}

std::string outcome_of(const std::function<std::string()>& run) {
  try {
    return run();
  } catch (const std::exception& error) {
    return std::string("thrown: ") + error.what();
  }
}

}  // namespace

std::vector<int> rank_counts(int least) {
  std::vector<int> counts;
  for (int ranks = least; ranks <= 4; ++ranks) {
    if (job_size() == 0 || ranks == job_size()) counts.push_back(ranks);
  }
  return counts;
}

std::vector<std::string> on_ranks(const Cluster& cluster,
                                  const std::function<std::string(Runtime&)>& program) {
  if (job_size() > 0) {
    return {outcome_of([&] {
      Config config = cluster.config;
      config.devices = "cpu";
      Runtime runtime(config);
      return runtime.ranks() == cluster.ranks ? program(runtime) : "the job has other ranks";
    })};
  }
  Network network(cluster.ranks);
  std::vector<std::string> outcomes(cluster.ranks);
  std::vector<std::jthread> threads;
  threads.reserve(outcomes.size());
  for (int rank = 0; rank < cluster.ranks; ++rank) {
    threads.emplace_back([&, rank] {
      outcomes[rank] = outcome_of([&] {
        detail::Machine machine = cluster.has_real_devices
                                      ? detail::discover_machine(cluster.config)
                                      : fake_machine(cluster.cores, cluster.gpus, rank + 1);
        if (cluster.ranks > 1) {
          machine.transport = std::make_shared<MemoryTransport>(network, rank, cluster);
        }
        Runtime runtime(cluster.config, std::move(machine));
        return program(runtime);
      });
    });
  }
  threads.clear();
  return outcomes;
}

}  // namespace hetra::test
