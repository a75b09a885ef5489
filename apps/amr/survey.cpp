#include "survey.hpp"

#include "kernels/maxima.hpp"
#include "patches.hpp"

namespace hetra::amr {
namespace {

// A function of the physics that writes a value for each cell.
struct Question {
  std::string_view name;
  void (Physics::*write)(Patches&, const Field&, const Field&) const;
  double time;
  Point block;
  Point margin;
  bool ignores_signs = false;
};

// The largest of those values in or near each block, once their sequences have ended.
struct BlockMaxima {
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (blocks.empty()) return;
    const auto view = runtime->host_view(in(values));
    const double* value = view.data();
    for (const Cells& box : blocks)
      for_each_point(box, [&](const Point& block) { visit(block, *value++); });
  }

  Runtime* runtime;
  std::vector<Cells> blocks;  // for each patch
  Array values;
};

// Without `sent`, the state is undefined.
BlockMaxima ask(const Level& level, const Fill::Sources* sent, const Question& question) {
  const SharedLayout& layout = level.layout();
  BlockMaxima answer{&layout->runtime()};
  std::vector<std::vector<Maxima>> all_parts;
  std::vector<Box<2>> places;
  Index end = 0;
  for (const Batch& batch : layout->batches()) {
    std::vector<Maxima>& parts = all_parts.emplace_back();
    Index count = 0;
    for (const Patch& patch : batch.patches) {
      answer.blocks.push_back(coarsened(grown(patch.cells, question.margin), question.block));
      parts.push_back({answer.blocks.back(), count, patch.cells, patch.padded});
      count += parts.back().blocks.size();
    }
    places.push_back({{0, end}, {1, end + count}});
    end += count;
  }
  answer.values = answer.runtime->private_buffer<double>(Extent{1, end});
  for (std::size_t index = 0; index < places.size(); ++index) {
    const Batch& batch = layout->batches()[index];
    Accesses accesses;
    accesses.add(answer.values.slice(places[index]), Mode::overwrite);
    const auto ghosts = sent != nullptr ? level.receive(accesses, index, *sent) : Fill::Delivery{};
    const auto survey = [layout, &batch, ghosts, question,
                         maxima = MaximaList(all_parts[index], question.block, question.margin,
                                             !batch.site.is_cpu())](Sequence& sequence,
                                                                    const Locals& locals) {
      const Law& law = layout->law();
      Patches::Inside inside{law, layout->geometry(), sequence, question.time, &batch};
      Patches patches(inside);
      const Field state = patches.field(law.components);
      if (ghosts.fill) ghosts.into(sequence, state, locals);
      const Field values = patches.field();
      (*law.physics.*question.write)(patches, state, values);
      maxima.run(sequence, {locals[0]}, values, question.ignores_signs);
    };
    Cost total = cost_of_batch(batch, layout->law(), layout->law().rates);
    if (sent == nullptr) total.bytes = 0;
    // The submitting thread waits for it.
    batch.site.submit(question.name, survey, accesses.list(), cost(total), priority(1));
  }
  return answer;
}

}  // namespace

std::function<double()> ask_rate(Level& level, const Level* coarse, double time, double ahead) {
  const Layout& layout = *level.layout();
  const Question question{"find rates", &Physics::rates,
                          time + ahead, layout.geometry().along_axes({8, 4, 4}, 1),
                          {},           true};
  const bool reads_state = layout.law().physics->rates_read_state();
  const Fill::Sources sent = reads_state ? level.send_state(time, coarse) : Fill::Sources{};
  return [maxima = ask(level, reads_state ? &sent : nullptr, question)] {
    double largest = 0;
    maxima.for_each(
        [&](const Point& /*block*/, double value) { largest = std::max(largest, value); });
    return largest;
  };
}

std::function<std::vector<Point>()> ask_tags(Level& level, const Level* coarse, double time,
                                             const Point& block, const Point& margin) {
  const Fill::Sources sent = level.send_state(time, coarse);
  return [maxima = ask(level, &sent, {"tag", &Physics::tag, time, block, margin})] {
    std::vector<Point> tagged;
    maxima.for_each([&](const Point& at, double value) {
      if (value > 0) tagged.push_back(at);
    });
    return tagged;
  };
}

Arrays with_derived(Level& level, const Level* coarse, double time) {
  const SharedLayout& layout = level.layout();
  if (layout->law().derived == 0) return level.state();
  const Fill::Sources sent = level.send_state(time, coarse);
  Arrays all = layout->make_stored(layout->law().components + layout->law().derived);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Batch& batch = layout->batches()[index];
    Accesses accesses;
    accesses.add(all[index], Mode::overwrite);
    const auto derive = [layout, &batch, time, ghosts = level.receive(accesses, index, sent)](
                            Sequence& sequence, const Locals& locals) {
      const Law& law = layout->law();
      Patches::Inside inside{law, layout->geometry(), sequence, time, &batch};
      Patches patches(inside);
      const Field state = patches.field(law.components);
      ghosts.into(sequence, state, locals);
      const MoveList unpadding = batch.unpadding();
      unpadding.insert(sequence, {locals[0]}, 0, state);
      // What the physics leaves unwritten must not put another task's memory into a file.
      const Field values = patches.field(law.derived);
      batch.updates.clear(sequence, values);
      law.physics->derive(patches, state, values);
      unpadding.insert(sequence, {locals[0]}, law.components, values);
    };
    batch.site.submit("derive", derive, accesses.list(),
                      cost(cost_of_batch(batch, layout->law(), {})));
  }
  return all;
}

}  // namespace hetra::amr
