// A splitter and a scheduler of the program's own, selected as the built-in ones are.
// Try --hetra-split=factoring --hetra-scheduler=longest --hetra-simulate=laptop --hetra-explain.
#include <hetra/hetra.hpp>
#include <hetra/policy.hpp>

#include <algorithm>
#include <cstdio>
#include <list>
#include <numeric>
#include <vector>

// Factoring: an idle device takes an equal part of half of what remains.
class Factoring : public hetra::Split {
 public:
  Factoring(hetra::Index length, hetra::Index devices) : left_{0, length}, devices_(devices) {}

  std::optional<hetra::Segment> next(int /*device*/, int in_flight) override {
    if (in_flight > 0) return std::nullopt;
    const hetra::Index size = std::max<hetra::Index>(left_.size() / (2 * devices_), 4096);
    const hetra::Segment chunk{left_.begin, std::min(left_.end, left_.begin + size)};
    left_.begin = chunk.end;
    return chunk;
  }

 private:
  hetra::Segment left_;
  hetra::Index devices_;
};

class FactoringSplitter : public hetra::Splitter {
 public:
  explicit FactoringSplitter(const hetra::PolicyContext& context)
      : devices_(std::ssize(context.devices)) {}

  std::unique_ptr<hetra::Split> split(const hetra::ReadyWork& work) override {
    work.explain("factoring");
    return std::make_unique<Factoring>(work.length(), devices_);
  }

 private:
  hetra::Index devices_;
};

// A device with room takes the dearest task that it can run.
class LongestFirst : public hetra::Scheduler {
 public:
  void push(hetra::ReadyWork& work) override {
    const auto is_cheaper = [&](auto* other) { return other->cost({0, 1}) < work.cost({0, 1}); };
    ready_.insert(std::ranges::find_if(ready_, is_cheaper), &work);
  }

  hetra::ReadyWork* pop(int device) override {
    const auto found = std::ranges::find_if(ready_, [&](auto* w) { return w->can_run_on(device); });
    if (found == ready_.end()) return nullptr;
    hetra::ReadyWork* work = *found;
    ready_.erase(found);
    work->explain("longest first");
    return work;
  }

 private:
  std::list<hetra::ReadyWork*> ready_;
};

constexpr hetra::Kernel count_up{"count_up", [](auto i, auto x) { x[i] = i; }};

// One iteration cannot be split, so a launch of it goes to the scheduler.
constexpr hetra::Kernel add_block{"add_block", [](auto i, auto x, auto sum) {
                                    sum[i] =
                                        hetra::k::sum(0, x.size(), [&](auto j) { return x[j]; });
                                  }};

int main(int argc, char** argv) {
  hetra::Config config = hetra::Config::from_args(argc, argv);
  config.splitters["factoring"] = [](const hetra::PolicyContext& context) {
    return std::make_unique<FactoringSplitter>(context);
  };
  config.schedulers["longest"] = [](const hetra::PolicyContext& /*context*/) {
    return std::make_unique<LongestFirst>();
  };
  hetra::Runtime rt(config);

  constexpr hetra::Index blocks = 10;
  constexpr hetra::Index n = 1000 * blocks * blocks;
  std::vector<hetra::Index> sums(blocks);
  const auto x = rt.buffer<hetra::Index>(n);
  const auto sum = rt.wrap(sums);
  rt.parallel_for(n, count_up, hetra::out(x));
  for (hetra::Index b = 0; b < blocks; ++b) {
    const auto block = x.slice({1000 * b * b, 1000 * (b + 1) * (b + 1)});
    rt.parallel_for(1, add_block, hetra::in(block), hetra::out(sum.slice({b, b + 1})),
                    hetra::cost(hetra::Cost{.flops = static_cast<double>(block.size())}));
  }
  rt.wait();

  const hetra::Index total = std::accumulate(sums.begin(), sums.end(), hetra::Index{0});
  std::printf("total %ld\n", static_cast<long>(total));
  return total == n * (n - 1) / 2 ? 0 : 1;
}
