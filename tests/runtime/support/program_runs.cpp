// The two ways to run a random program. They share its bodies and nothing else.
#include <numeric>

#include "devices/cuda_double/control.hpp"
#include "runtime/support/random_program.hpp"

namespace hetra::test {
namespace {

using Words = View<Word, 3>;
using Inputs = std::vector<View<const Word, 3>>;

void task_body(Word id, Mode mode, const Words& output, const Inputs& inputs) {
  Word hash = id;
  for (const auto& input : inputs) {
    for (const Word word : input) hash = hash * 31 + word;
  }
  for (Word& word : output) {
    hash = hash * 69069 + 1;
    word = mode == Mode::out ? hash : mode == Mode::inout ? word * 3 + hash : word + hash;
  }
}

constexpr auto map = [](auto i, auto j, auto l, auto id, auto from, auto to) {
  to(i, j, l) = to(i, j, l) * 5U + from(i, j, l) + id;
};
constexpr auto stencil = [](auto i, auto j, auto l, auto id, auto from, auto to) {
  to(i, j, l) = from(i, j, l) + from(i, j, l + 2) * 7U + id;
};
constexpr auto masked = [](auto i, auto j, auto l, auto id, auto from, auto to) {
  k::when(from(i, j, l) % 3U == 0U, [&] { to(i, j, l) = from(i, j, l) + id; });
};
constexpr auto gather = [](auto i, auto j, auto l, auto id, auto from, auto to) {
  to(i, j, l) = from((i + id) % from.extent(0), j % from.extent(1), l * 5 % from.extent(2));
};
constexpr auto histogram = [](auto i, auto j, auto l, auto id, auto from, auto to) {
  to(0, 0, from(i, j, l) % to.extent(2)) += from(i, j, l) + id;
};

// Only a program's top level records what it sees, since children run in no fixed order.
void look(const Step& step, const Words& words, Observations* seen) {
  if (seen != nullptr) seen->insert(seen->end(), words.begin(), words.end());
  if (step.mode != Mode::in) task_body(step.id, Mode::inout, words, {});
}

// Buffer 1 is a block of a wider array. Buffer 2 stands for the one that a runtime owns.
struct Storage {
  Storage() {
    for (std::size_t b = 0; b < 3; ++b) {
      const Extent<3>& extent = program_extents[b];
      const Index row = extent[2] + (b == 1 ? 3 : 0);
      words[b].resize(static_cast<std::size_t>(extent[0] * extent[1] * row));
      std::iota(words[b].begin(), words[b].end(), 1000 * b);
      strides[b] = {extent[1] * row, row, 1};
    }
  }

  Words view(const Region& region) {
    const Extent<3>& stride = strides[region.buffer];
    return {words[region.buffer].data() + detail::offset_of(region.box.lo, stride),
            region.box.extent(), stride};
  }

  // After a wait, wrapped memory is the program's to read and to change.
  void use_wrapped(Observations& seen) {
    for (std::size_t b = 0; b < 2; ++b) {
      seen.insert(seen.end(), words[b].begin(), words[b].end());
      for (Word& word : words[b]) ++word;
    }
  }

  std::array<std::vector<Word>, 3> words;
  std::array<Extent<3>, 3> strides;
};

constexpr Region all_of_owned{2, {{}, program_extents[2]}};

class SequentialRun {
 public:
  void run(const std::vector<Step>& steps, const Step* parent, Observations& seen) {
    for (const Step& step : steps) {
      switch (step.kind) {
        case StepKind::task:
        case StepKind::variants:
          task(step);
          break;
        case StepKind::map:
          kernel(step, step.output, map);
          break;
        case StepKind::stencil:
          kernel(step, step.output, stencil);
          break;
        case StepKind::masked:
          kernel(step, step.output, masked);
          break;
        case StepKind::gather:
          kernel(step, step.output, gather);
          break;
        case StepKind::histogram:
          kernel(step, step.inputs[0], histogram);
          break;
        case StepKind::parent:
          run(step.children, &step, seen);
          break;
        case StepKind::host_view:
          look(step, storage.view(step.output), parent == nullptr ? &seen : nullptr);
          break;
        case StepKind::wait:
          if (parent == nullptr) {
            storage.use_wrapped(seen);
          } else if (!parent->weak) {
            look(step, storage.view(parent->output), nullptr);
          }
      }
    }
  }

  Storage storage;

 private:
  void task(const Step& step) {
    Inputs inputs;
    for (const Region& input : step.inputs) inputs.push_back(storage.view(input));
    task_body(step.id, step.mode, storage.view(step.output), inputs);
  }

  void kernel(const Step& step, const Region& range, const auto& body) {
    const Extent<3> extent = range.box.extent();
    for (Index n = 0; n < extent.size(); ++n) {
      body(n / extent[2] / extent[1], n / extent[2] % extent[1], n % extent[2], step.id,
           storage.view(step.inputs[0]), storage.view(step.output));
    }
  }
};

class RuntimeRun {
 public:
  RuntimeRun(Runtime& runtime, Spread spread) : runtime_(runtime), spread_(spread) {
    buffers_[0] = runtime.wrap(storage.words[0], program_extents[0]);
    buffers_[1] = runtime.wrap(storage.words[1].data(), program_extents[1],
                               Strides{storage.strides[1][0], storage.strides[1][1]});
    buffers_[2] = runtime.buffer<Word>(program_extents[2]);
    std::ranges::copy(storage.words[2], runtime.host_view(out(buffers_[2])).begin());
  }

  // `own` is the parent's view of its output, unless it is weak. `seen` is null inside a parent.
  void run(const std::vector<Step>& steps, const Words* own, Observations* seen) {
    for (const Step& step : steps) {
      const Buffer<Word, 3> to = slice(step.output);
      if (seen != nullptr && spread_ == Spread::at_random) change_owners(step);
      switch (step.kind) {
        case StepKind::task:
        case StepKind::variants:
          if (step.mode == Mode::reduce) {
            task(step, reduce(to, plus));
          } else {
            task(step, Access<Word, 3>{to, step.mode});
          }
          break;
        case StepKind::map:
          kernel(step, step.output, Kernel{"map", map}, inout(to));
          break;
        case StepKind::stencil:
          kernel(step, step.output, Kernel{"stencil", stencil}, out(to));
          break;
        case StepKind::masked:
          kernel(step, step.output, Kernel{"masked", masked}, out(to));
          break;
        case StepKind::gather:
          kernel(step, step.output, Kernel{"gather", gather}, out(to));
          break;
        case StepKind::histogram:
          kernel(step, step.inputs[0], Kernel{"histogram", histogram}, reduce(to, plus));
          break;
        case StepKind::parent:
          parent(step);
          break;
        case StepKind::host_view:
          look(step, runtime_.host_view(Access<Word, 3>{to, step.mode}), seen);
          break;
        case StepKind::wait:
          runtime_.wait();
          if (seen != nullptr) adopt_foreign_boxes();
          if (seen != nullptr) storage.use_wrapped(*seen);
          if (own != nullptr) look(step, *own, nullptr);
      }
    }
  }

  Storage storage;

 private:
  Buffer<Word, 3> slice(const Region& region) const {
    return buffers_[region.buffer].slice(region.box);
  }

  void change_owners(const Step& step) {
    const Word draw = step.id * 2654435761U >> 8;
    const auto part = draw % 2 == 0 ? buffers_[step.output.buffer] : slice(step.output);
    const int ranks = runtime_.ranks();
    if (draw % 11 == 0) runtime_.drop_copies(part);
    if (draw % 5 > 0) return;
    Ownership<3> portions =
        block_cyclic(part.extent(), Extent<3>{1 + draw % 3, 1 + draw % 7, 2 + draw % 41},
                     Extent<3>{1 + draw / 3 % 2, 1 + draw / 7 % 3, 2 + draw / 41 % 3});
    for (Portion<3>& portion : portions)
      portion.rank = (portion.rank + static_cast<int>(draw / 5 % 4)) % ranks;
    runtime_.distribute(part, portions);
  }

  // A wait hands each rank only the boxes that it owns, or that nobody does.
  void adopt_foreign_boxes() {
    for (std::size_t b = 0; b < 2 && runtime_.ranks() > 1; ++b) {
      const auto all = runtime_.all_gather(storage.words[b]);
      for (const auto& [box, rank] : runtime_.ownership(buffers_[b])) {
        for (Word& word : storage.view({b, box})) word = all[rank][&word - storage.words[b].data()];
      }
    }
  }

  std::vector<Access<const Word, 3>> inputs_of(const Step& step) const {
    std::vector<Access<const Word, 3>> inputs;
    inputs.reserve(step.inputs.size());
    for (const Region& input : step.inputs) inputs.push_back(in(slice(input)));
    return inputs;
  }

  void task(const Step& step, const auto& output) {
    const auto body = [&step](const Words& to, const Inputs& from) {
      task_body(step.id, step.mode, to, from);
    };
    if (step.kind == StepKind::variants) {
      const auto on_gpu = [body](CudaStream stream, const Words& to, const Inputs& from) {
        if (stream == nullptr) return body(to, from);  // a stand-in calls it in its turn
        CudaDouble::find()->enqueue(stream, [=] { body(to, from); });
      };
      runtime_.submit("variants", Variants{cpu(body), cuda(on_gpu)}, output, inputs_of(step),
                      priority(step.priority));
    } else if (step.inputs.size() == 1) {  // without a list, it takes the fast path
      const auto direct = [body](auto to, auto from) {
        body(to, {from});  // NOLINT(cppcoreguidelines-slicing): `body` serves devices too
      };
      runtime_.submit("direct", direct, output, in(slice(step.inputs[0])), priority(step.priority));
    } else {
      runtime_.submit("listed", body, output, inputs_of(step), priority(step.priority));
    }
  }

  void kernel(const Step& step, const Region& range, const auto& code, const auto& output) {
    runtime_.parallel_for(range.box.extent(), code, step.id, in(slice(step.inputs[0])), output,
                          priority(step.priority));
  }

  void parent(const Step& step) {
    const auto output = inout(slice(step.output));
    if (!step.weak) {
      runtime_.submit(
          "parent", [this, &step](Words own, const Inputs&) { run(step.children, &own, nullptr); },
          output, inputs_of(step), priority(step.priority));
      return;
    }
    const auto input = [&](std::size_t i) {
      return weak(in(slice(i < step.inputs.size() ? step.inputs[i] : step.output)));
    };
    runtime_.submit(
        "weak parent", [this, &step](auto&...) { run(step.children, nullptr, nullptr); },
        weak(output), input(0), input(1), priority(step.priority));
  }

  Runtime& runtime_;
  Spread spread_;
  std::array<Buffer<Word, 3>, 3> buffers_;
};

const std::vector<Step> ending{
    {.kind = StepKind::host_view, .mode = Mode::in, .output = all_of_owned},
    {.kind = StepKind::wait, .output = all_of_owned}};

}  // namespace

Observations run_sequentially(const std::vector<Step>& program) {
  Observations seen;
  SequentialRun run;
  run.run(program, nullptr, seen);
  run.run(ending, nullptr, seen);
  return seen;
}

Observations run_on(Runtime& runtime, const std::vector<Step>& program, Spread spread) {
  Observations seen;
  RuntimeRun run(runtime, spread);
  try {
    run.run(program, nullptr, &seen);
    run.run(ending, nullptr, &seen);
  } catch (...) {
    runtime.wait();  // the tasks still use `run`; this throws too if one of them has failed
    throw;
  }
  return seen;
}

}  // namespace hetra::test
