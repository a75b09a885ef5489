#include "ranks.hpp"

#include <hetra/runtime.hpp>

namespace hetra::cli {

void before_runtime(const Config& config, const std::function<void()>& work) {
  if (config.alone || launcher().ranks == 1) return work();
  Runtime meeting({.devices = "cpu", .cpus = 1, .cold = true});
  meeting.together(work);
}

}  // namespace hetra::cli
