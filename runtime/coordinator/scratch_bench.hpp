#pragma once

#include <map>
#include <memory>
#include <vector>

#include "compiler/search.hpp"
#include "device.hpp"
#include "launch/workload.hpp"
#include "support/strand.hpp"

namespace hetra::detail {

// A chunk whose data is on its device, and stays there until the tuning has ended.
struct StagedChunk {
  struct Written {
    Memory* memory = nullptr;
    std::size_t bytes = 0;
  };

  const Workload* workload = nullptr;
  Device* device = nullptr;
  Launch launch;
  std::vector<Written> written;
  std::size_t budget = 0;  // of the device's memory
  std::size_t spare_bytes = 0;
};

// Runs a chunk on copies of all that it writes. It blocks, so it is used outside `strand`, where
// it makes its calls to the device.
class ScratchBench : public TestBench {
 public:
  ScratchBench(StagedChunk chunk, Strand& strand);
  ScratchBench(const ScratchBench&) = delete;
  ScratchBench& operator=(const ScratchBench&) = delete;
  virtual ~ScratchBench();

  Recipe applied(const Recipe& recipe) override;
  std::string fault_of(const Recipe& recipe) override;
  double seconds(const Recipe& recipe) override;
  double now() override { return host_seconds(); }

 private:
  using Bytes = std::vector<std::byte>;
  struct Scratch {
    std::size_t argument = 0;
    std::size_t bytes = 0;
    std::unique_ptr<Memory> pristine;  // null for a reduction
    std::unique_ptr<Memory> working;
    Bytes expected;
    Bytes found;
  };

  Specialisation with(const Recipe& recipe) const;
  Outcome on_device(const std::function<void(Done)>& operation);
  void transfer(Place from, Place to, std::size_t bytes);
  std::unique_ptr<Memory> reserve(std::size_t bytes);
  void make_copies();
  void combine(Scratch& reduction, Index copies);
  bool matches_first();

  StagedChunk chunk_;
  Device& device_;
  const ir::Kernel& kernel_;
  Strand& strand_;
  std::vector<Scratch> scratch_;
  std::map<Recipe, std::unique_ptr<Program>> programs_;
};

}  // namespace hetra::detail
