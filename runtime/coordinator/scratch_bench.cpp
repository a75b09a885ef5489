#include "coordinator/scratch_bench.hpp"

#include <codegen/codegen.hpp>

#include <algorithm>
#include <future>
#include <utility>

#include "compiler/agreement.hpp"
#include "launch/needs.hpp"
#include "launch/private_copies.hpp"

namespace hetra::detail {

ScratchBench::ScratchBench(StagedChunk chunk, Strand& strand)
    : chunk_(std::move(chunk)),
      device_(*chunk_.device),
      kernel_(*chunk_.workload->call().portable),
      strand_(strand) {}

ScratchBench::~ScratchBench() {
  on_device([&](const Done& done) {
    scratch_.clear();
    programs_.clear();
    done({});
  });
}

Specialisation ScratchBench::with(const Recipe& recipe) const {
  Specialisation specialisation = chunk_.workload->specialisation();
  specialisation.recipe = recipe;
  return specialisation;
}

Recipe ScratchBench::applied(const Recipe& recipe) {
  return codegen::applied(kernel_, device_.target().value_or(CodeTarget{}), with(recipe));
}

Outcome ScratchBench::on_device(const std::function<void(Done)>& operation) {
  const auto ended = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> outcome = ended->get_future();
  strand_.post([ended, operation] {
    try {
      operation([ended](const Outcome& result) { ended->set_value(result); });
    } catch (const DeviceError&) {
      ended->set_value({std::current_exception()});
    }
  });
  Outcome result = outcome.get();
  if (result.error) std::rethrow_exception(result.error);
  return result;
}

void ScratchBench::transfer(Place from, Place to, std::size_t bytes) {
  from.row_pitch = from.plane_pitch = to.row_pitch = to.plane_pitch = bytes;
  on_device(
      [copy = Copy{from, to, bytes}, this](Done done) { device_.copy(copy, {}, std::move(done)); });
}

std::unique_ptr<Memory> ScratchBench::reserve(std::size_t bytes) {
  std::unique_ptr<Memory> memory;
  on_device([&](const Done& done) {
    if (bytes <= chunk_.spare_bytes) memory = device_.allocate(bytes);
    done({});
  });
  if (!memory) throw DeviceError("the device has no room for scratch copies");
  chunk_.spare_bytes -= bytes;
  return memory;
}

void ScratchBench::make_copies() {
  const Workload& workload = *chunk_.workload;
  std::vector<RawView>& views = chunk_.launch.views;
  const auto most_copies = static_cast<std::size_t>(private_copies(
      workload, device_.info(), chunk_.launch.chunk, chunk_.budget, {.come_in_pairs = true}));
  for (const auto& [memory, bytes] : chunk_.written) {
    const auto first = std::ranges::find(views, memory->handle(), &RawView::memory);
    Scratch& scratch =
        scratch_.emplace_back(static_cast<std::size_t>(first - views.begin()), bytes);
    if (workload.is_reduced(scratch.argument)) {
      const auto elements = static_cast<std::size_t>(first->extent.size());
      scratch.bytes = elements * workload.call().arguments[scratch.argument].size;
      scratch.working = reserve((scratch.bytes * most_copies + 3) / 4 * 4);
    } else {
      // Other chunks may be writing other parts of the original.
      scratch.pristine = reserve(bytes);
      scratch.working = reserve(bytes);
      transfer({memory}, {scratch.pristine.get()}, bytes);
    }
    for (RawView& view : views) {
      if (view.memory == memory->handle()) view.memory = scratch.working->handle();
    }
  }
}

void ScratchBench::combine(Scratch& reduction, Index copies) {
  Bytes all(reduction.bytes * static_cast<std::size_t>(copies));
  transfer({reduction.working.get()}, {.host = all.data()}, all.size());
  const Extent3& extent = chunk_.launch.views[reduction.argument].extent;
  const Operand& operand = chunk_.workload->submission().operands[reduction.argument];
  fold_copies(operand, chunk_.workload->call().arguments[reduction.argument].size, all.data(),
              extent.size(), copies);
  all.resize(reduction.bytes);
  reduction.found = std::move(all);
}

// The number of private copies depends on the passes, so their return and combining count.
double ScratchBench::seconds(const Recipe& recipe) {
  for (const Scratch& scratch : scratch_) {
    if (scratch.pristine)
      transfer({scratch.pristine.get()}, {scratch.working.get()}, scratch.bytes);
  }
  Launch& launch = chunk_.launch;
  launch.program = programs_.at(recipe).get();
  launch.private_copies = private_copies(*chunk_.workload, device_.info(), launch.chunk,
                                         chunk_.budget, launch.program->copy_needs());
  const Outcome run =
      on_device([this](Done done) { device_.launch(chunk_.launch, {}, std::move(done)); });
  const double start = now();
  for (Scratch& scratch : scratch_) {
    if (!scratch.pristine) combine(scratch, launch.private_copies);
  }
  return run.end - run.start + (now() - start);
}

bool ScratchBench::matches_first() {
  const bool has_atomics = std::ranges::count(kernel_.nodes, ir::Op::atomic, &ir::Node::op) > 0;
  return std::ranges::all_of(scratch_, [&](Scratch& scratch) {
    const ir::Parameter& view = kernel_.parameters[scratch.argument];
    const ir::Type type = view.type;
    if (scratch.pristine) {
      scratch.found.resize(scratch.bytes);
      transfer({scratch.working.get()}, {.host = scratch.found.data()}, scratch.bytes);
    }
    if (scratch.expected.empty()) scratch.expected = scratch.found;
    if (agree(view, scratch.expected, scratch.found)) return true;
    if (!has_atomics || !scratch.pristine) return false;
    Bytes sorted = scratch.expected;
    sort_elements(type, sorted);
    sort_elements(type, scratch.found);
    return agree(type, sorted, scratch.found);
  });
}

std::string ScratchBench::fault_of(const Recipe& recipe) {
  try {
    if (programs_.empty()) make_copies();
    programs_[recipe] = device_.compile(chunk_.workload->call(), with(recipe));
    seconds(recipe);
    return matches_first() ? "" : "its results differ";
  } catch (const DeviceError& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(0, message.find(":\n")));
  }
}

}  // namespace hetra::detail
