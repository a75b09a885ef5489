#pragma once

#include <memory>
#include <utility>

namespace hetra {

// A named stretch of the program in its trace, which lasts until this is destroyed or assigned to.
class Phase {
 public:
  Phase() = default;
  Phase(Phase&&) noexcept = default;
  Phase& operator=(Phase&&) noexcept = default;

 private:
  friend class Runtime;
  explicit Phase(std::shared_ptr<void> ending) : ending_(std::move(ending)) {}

  std::shared_ptr<void> ending_;
};

}  // namespace hetra
