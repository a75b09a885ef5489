#pragma once

#include <hetra/detail/call.hpp>

#include <span>
#include <vector>

#include "compiler/evaluate.hpp"
#include "compiler/recording.hpp"
#include "function_ref.hpp"

namespace hetra::detail {

// Runs single iterations of a recording on the host.
class Interpreter {
 public:
  using Locate = FunctionRef<void*(std::size_t argument, const Extent3& at)>;

  // Of the views, it uses only the extents. All runs together may take `steps` nodes.
  Interpreter(const symbolic::Recording& recording, std::span<const Argument> arguments,
              std::span<const RawView> views, Index steps);

  // False if it ran out of steps, or came to something that C++ leaves undefined.
  bool run(const Extent3& iteration, Locate locate);
  void allow_steps(Index steps) { steps_ = steps; }
  // The largest magnitude of a floating-point product in the last run.
  double largest_product() const { return largest_product_; }

 private:
  enum class Flow : std::uint8_t { go_on, leave_loop, give_up };

  Flow run(const ir::Block& block);
  Flow step(ir::Id id);
  Flow repeat(ir::Id id);
  Flow access(ir::Id id);
  Flow compute(ir::Op op, ir::Type result, ir::Type from, std::span<const NumberBits> operands,
               NumberBits& into);
  NumberBits& value(ir::Id id) { return values_[index_of(id)]; }

  const ir::Kernel& kernel_;
  std::span<const Argument> arguments_;
  std::span<const RawView> views_;
  Index steps_;
  Extent3 iteration_;
  const Locate* locate_ = nullptr;
  double largest_product_ = 0;
  // Each of these has an entry for each node.
  std::vector<NumberBits> values_;
  std::vector<NumberBits> largest_allowed_;
  std::vector<std::vector<NumberBits>> arrays_;
};

}  // namespace hetra::detail
