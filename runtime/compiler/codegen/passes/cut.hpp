#pragma once

#include "passes/builder.hpp"

namespace hetra::codegen {

// A body in three parts, which different work items may run: up to a sum or for_each, that loop,
// and the rest. The loop may be inside conditions, but not inside another loop.
class Cut {
 public:
  // At the first loop whose length can differ between iterations, or else at the first.
  static std::optional<Cut> of(const ir::Kernel& kernel);

  Id loop() const { return (*path_.back().block)[path_.back().position]; }
  bool is_uneven() const;
  // The values and variables that the later parts need from the first.
  const std::vector<Id>& context() const { return context_; }

  // Calls `reached` with the context's values where the loop would start. An iteration that takes
  // another way runs to its end.
  void begin(Cloner& cloner, const std::function<void(const std::vector<Id>&)>& reached) const;
  // Makes the cloner ready for the loop and the rest.
  void resume(Cloner& cloner, const std::vector<Id>& values) const;
  void finish(Cloner& cloner) const { cloner.block(rest_after(path_.size())); }

 private:
  struct Place {
    const ir::Block* block;
    std::size_t position;
  };

  Cut(const ir::Kernel& kernel, std::vector<Place> path);
  static void search(const ir::Kernel& kernel, const ir::Block& block, std::vector<Place> path,
                     std::vector<Cut>& found);
  ir::Block rest_after(std::size_t levels) const;

  const ir::Kernel* kernel_;
  std::vector<Place> path_;  // through the conditions, outermost first
  std::vector<Id> context_;
  std::vector<Id> leaves_;  // needed too, but the same for every item
};

}  // namespace hetra::codegen
