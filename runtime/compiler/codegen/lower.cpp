#include "lower.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "defaults.hpp"
#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

using detail::Nested;
using detail::Pass;
using detail::Recipe;

// Compilers take seconds for more.
constexpr std::size_t most_nodes = 12'000;
constexpr Index staged_width = 16;

class Lowering {
 public:
  Lowering(const ir::Kernel& kernel, const Target& target,
           const detail::Specialisation& specialisation)
      : target_(target),
        specialisation_(specialisation),
        asked_(specialisation.recipe),
        body_(kernel),
        last_(kernel.rank - 1) {}

  Lowered run(int usual_group) && {
    static const Recipe nothing = Recipe::parse(
        "collapse=off,coalesce=off,vector=off,outputs=off,unroll=off,narrow=off,stage=off,tree=off,"
        "nested=off,team=off,threshold=off");
    done_ = nothing;
    // These keep the groups along x, and each of them to itself.
    if (specialisation_.is_for_boxes)
      asked_ = Recipe::parse("collapse=on,stage=off,nested=in-place").over(asked_);
    choose_group(usual_group);
    if (!target_.runs_on_host) asked_ = asked_.over(Recipe::parse("coalesce=on,narrow=on"));
    order_indices();
    if (!target_.runs_on_host) asked_ = asked_.over(passes_for_gpus(body_, specialisation_));
    prepare_reductions();
    if (!share_loops()) widen();
    if (has_room_for(2)) body_ = with_blocked_sums(body_);
    if (edge_) edge_ = with_blocked_sums(*edge_);
    if (asked_[Pass::unroll] > 1 && has_room_for(asked_[Pass::unroll]) &&
        adopt(unrolled(body_, {asked_[Pass::unroll]}))) {
      done_.set(Pass::unroll, asked_[Pass::unroll]);
    }
    if (asked_.is_on(Pass::narrow) && specialisation_.small) {
      body_ = narrowed(body_);
      if (edge_) edge_ = narrowed(*edge_);
      done_.set(Pass::narrow, true);
    }
    choose_mapping();
    return {done_, layout_, std::move(reduced_), std::move(body_), std::move(edge_)};
  }

 private:
  bool is_on(Pass pass, bool by_default) const {
    return asked_.has(pass) ? asked_.is_on(pass) : by_default;
  }
  bool has_room_for(int copies) const {
    return body_.nodes.size() * static_cast<std::size_t>(copies) <= most_nodes;
  }

  // Beside the kernel's own arrays, there may be one for combining values of each type.
  bool adopt(std::optional<ir::Kernel> kernel) {
    if (!kernel) return false;
    std::size_t bytes = reduction_bytes_ + layout_.group * 2 * sizeof(double);
    for (const ir::Parameter& array : kernel->parameters) {
      if (array.kind == ir::ParameterKind::local) bytes += array.elements * size_of(array.type);
    }
    if (bytes > target_.local_bytes) return false;
    body_ = std::move(*kernel);
    return true;
  }

  void choose_group(int usual) {
    const auto wanted =
        static_cast<std::size_t>(asked_.has(Pass::group) ? asked_[Pass::group] : usual);
    layout_.group = std::bit_floor(std::clamp<std::size_t>(target_.largest_group, 1, wanted));
    done_.set(Pass::group, layout_.group);
  }

  void order_indices() {
    const int dimension = asked_.is_on(Pass::coalesce) ? contiguous_dimension(body_) : last_;
    if (dimension == last_) return;
    body_ = with_last_index(body_, dimension);
    std::swap(layout_.order[3 - body_.rank + dimension], layout_.order[2]);
    done_.set(Pass::coalesce, true);
  }

  void prepare_reductions() {
    if (std::ranges::count(body_.parameters, ir::ParameterKind::reduced, &ir::Parameter::kind) == 0)
      return;
    body_ = with_folded_updates(body_);
    can_interleave_ = !has_unfolded_updates(body_);
    auto shared = layout_.group > 1 && is_on(Pass::tree, true)
                      ? kept_by_groups(body_, target_, specialisation_)
                      : std::nullopt;
    if (!shared) {
      layout_.copies = Copies::for_items;
      reduced_ = kept_by_items(body_, specialisation_);
      layout_.copy_needs.come_in_pairs =
          std::ranges::any_of(reduced_, [](const ReducedArgument& each) {
            return each.is_compensated && each.kept == Kept::in_own_copy;
          });
      return;
    }
    body_ = std::move(shared->body);
    reduced_ = std::move(shared->arguments);
    reduction_bytes_ = shared->local_bytes;
    done_.set(Pass::tree, true);
    layout_.copy_needs.items_for_each = static_cast<Index>(layout_.group);
    layout_.copies =
        specialisation_.most_reduced_elements() > 1 ? Copies::shared : Copies::for_groups;
    if (layout_.copies != Copies::shared) return;
    layout_.copy_needs.come_in_pairs =
        std::ranges::any_of(reduced_, &ReducedArgument::is_compensated);
    // Where items update global memory directly, a few copies keep them from queueing at one
    // element.
    const bool is_direct =
        std::ranges::count(reduced_, Kept::in_shared_copy, &ReducedArgument::kept) > 0;
    layout_.copy_needs.most_bytes = is_direct ? std::size_t{1} << 20 : 0;
  }

  bool share_loops() {
    Nested form = asked_.has(Pass::nested) ? asked_.nested() : Nested::in_place;
    // A team needs a copy that outlasts one item's part, and a child grid would have none.
    if (layout_.reduces())
      form = done_.is_on(Pass::tree) ? std::min(form, Nested::by_length) : Nested::in_place;
    if (form == Nested::in_place || layout_.group == 1 || !specialisation_.small) return false;
    const auto group = static_cast<Index>(layout_.group);
    Collective how{form, group, group, 256};
    if (form == Nested::sub_group) {
      how.threshold = how.team =
          std::min<Index>(group, asked_[Pass::team] > 1 ? asked_[Pass::team] : 32);
    }
    if (asked_.has(Pass::threshold)) how.threshold = asked_[Pass::threshold];
    if (!adopt((form == Nested::by_length ? shared_by_length : collective)(body_, how)))
      return false;
    done_.set(Pass::nested, form).set(Pass::threshold, how.threshold);
    if (form == Nested::sub_group) done_.set(Pass::team, how.team);
    layout_.shares_loops = true;
    layout_.has_worklist = form >= Nested::by_length;
    layout_.splits_loops = form == Nested::by_length;
    return true;
  }

  // Gives each work item a cell of iterations, and each group its tiles.
  void widen() {
    const Jam vectors{std::max(1, asked_[Pass::vector]), true, target_.kind == DeviceKind::opencl};
    const bool has_vectors = vectors.lanes > 1 && can_interleave_ && has_room_for(vectors.lanes);
    const bool are_inner = has_vectors && prefers_inner_vectors(body_);
    const int lanes = has_vectors && !are_inner ? vectors.lanes : 1;
    int outputs = can_interleave_ ? std::max(1, asked_[Pass::outputs]) : 1;
    if (!has_room_for(outputs * (has_vectors ? vectors.lanes : 1))) outputs = 1;
    // Further outputs come from the next rows, which leaves neighbouring items on one line.
    const int rows = std::max(0, last_ - 1);
    layout_.cell[2] = lanes;
    layout_.cell[2 - last_ + rows] *= outputs;

    ir::Kernel single = body_;
    stage();
    if (are_inner && adopt(unrolled(body_, vectors))) done_.set(Pass::vector, vectors.lanes);
    if (lanes > 1) {
      Jam across = vectors;
      if (asked_[Pass::unroll] > 1 && has_room_for(outputs * lanes * asked_[Pass::unroll]) &&
          std::ranges::count(body_.nodes, Op::loop_while, &ir::Node::op) > 0) {
        across.masked_trips = asked_[Pass::unroll];
        done_.set(Pass::unroll, across.masked_trips);
      }
      body_ = jammed(body_, last_, 1, across);
      done_.set(Pass::vector, lanes);
    }
    if (outputs > 1) {
      // With vectors both ways, a transpose loads and stores whole rows of a block.
      body_ = jammed(body_, rows, rows == last_ ? lanes : 1, {outputs, rows != last_ && lanes > 1});
      done_.set(Pass::outputs, outputs);
    }
    if (layout_.cell.size() > 1 || layout_.tile) edge_ = std::move(single);
  }

  void stage() {
    if (!asked_.is_on(Pass::stage) || layout_.reduces() || specialisation_.aliased) return;
    const auto group = static_cast<Index>(layout_.group);
    const Index width = last_ == 0 ? group : std::min(group, staged_width);
    const detail::Extent3 items{1, group / width, width};
    Staging staging{{}, group, asked_[Pass::stage]};
    for (int d = 0; d <= last_; ++d) {
      staging.tile[d] = items[2 - last_ + d] * layout_.cell[2 - last_ + d];
    }
    if (group == 1 || !adopt(staged(body_, staging))) return;
    layout_.tile = items;
    done_.set(Pass::stage, staging.depth);
  }

  void choose_mapping() {
    const bool must_collapse = last_ == 0 || layout_.reduces() || done_.is_on(Pass::nested);
    layout_.mapping = layout_.group == 1 ? Mapping::blocks
                      : !layout_.tile && (must_collapse || asked_.is_on(Pass::collapse))
                          ? Mapping::strided
                          : Mapping::tiles;
    done_.set(Pass::collapse, layout_.mapping != Mapping::tiles);
    layout_.filling_groups =
        target_.runs_on_host
            ? 16
            : std::max<Index>(1, target_.items_to_fill / static_cast<Index>(layout_.group));
  }

  const Target& target_;
  const detail::Specialisation& specialisation_;
  Recipe asked_;  // with the defaults for the device
  Recipe done_;
  Layout layout_;
  ReducedArguments reduced_;
  ir::Kernel body_;
  std::optional<ir::Kernel> edge_;
  int last_;
  bool can_interleave_ = true;
  std::size_t reduction_bytes_ = 0;
};

}  // namespace

Lowered lower(const ir::Kernel& kernel, const Target& target,
              const detail::Specialisation& specialisation) {
  if (!target.runs_on_host) return Lowering(kernel, target, specialisation).run(256);
  // On the host a group is one item with a plain loop, unless a pass that applies needs more.
  const Recipe& asked = specialisation.recipe;
  Lowered grouped = Lowering(kernel, target, specialisation).run(64);
  const auto is_wanted = [&](Pass pass) { return asked.is_on(pass) && grouped.has(pass); };
  if (std::ranges::any_of(std::array{Pass::stage, Pass::nested, Pass::tree}, is_wanted) ||
      (asked[Pass::collapse] == 0 && !grouped.has(Pass::collapse))) {
    return grouped;
  }
  return Lowering(kernel, target, specialisation).run(1);
}

Recipe applied(const ir::Kernel& kernel, const Target& target,
               const detail::Specialisation& specialisation) {
  return lower(kernel, target, specialisation).recipe;
}

}  // namespace hetra::codegen
