#include "passes/passes.hpp"
#include "passes/shapes.hpp"

namespace hetra::codegen {

// A scattered store costs more than a scattered load, and what is in a loop is done more often.
int contiguous_dimension(const ir::Kernel& kernel) {
  int best = kernel.rank - 1;
  int most = 0;
  for (int dimension = kernel.rank - 1; dimension >= 0; --dimension) {
    const Shapes shapes(kernel, kernel.body, Shapes::index(kernel, dimension));
    int weight = 0;
    walk(kernel, kernel.body, [&](Id id) {
      if (shapes.is_contiguous(id)) weight += kernel[id].op == Op::store ? 3 : 2;
      if (!is_counted_loop(kernel[id].op)) return;
      walk(kernel, kernel[id].blocks[0],
           [&](Id inner) { weight += shapes.is_contiguous(inner) ? 16 : 0; });
    });
    if (weight <= most) continue;
    most = weight;
    best = dimension;
  }
  return best;
}

ir::Kernel with_last_index(const ir::Kernel& kernel, int dimension) {
  ir::Kernel result = kernel;
  const int last = kernel.rank - 1;
  for (ir::Node& node : result.nodes) {
    if (node.op == Op::index && (node.part == dimension || node.part == last)) {
      node.part = dimension + last - node.part;
    }
  }
  return result;
}

}  // namespace hetra::codegen
