// Tells from their machine code whether the loops of kernels were vectorised.
#pragma once

#include <string_view>

namespace hetra::detail {

// While one lives, it sees each loop of a portable kernel or of run_here() that this thread runs.
class CpuCodeWatch {
 public:
  CpuCodeWatch();
  CpuCodeWatch(const CpuCodeWatch&) = delete;
  CpuCodeWatch& operator=(const CpuCodeWatch&) = delete;
  ~CpuCodeWatch();

  void note(void (*function)());
  // As a trace has it. Empty if nothing can be told.
  std::string_view verdict() const;

 private:
  CpuCodeWatch* outer_;
  bool saw_vectorised_ = false;
  bool saw_scalar_ = false;
  bool saw_unoptimised_ = false;
};

}  // namespace hetra::detail
