// A driver's compiler cannot be interrupted, but a process can be ended. So a compilation that the
// run may not live to use is made by the program hetra-compiler, which lies beside libhetra.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace hetra::detail {

// The kind of device, and then what its back end needs to compile a kernel.
using CompilerRequest = std::vector<std::string>;

// Starts the process when there is something to compile. It ends once it has been idle for a while,
// and when this object or its program is gone. Any thread may use it.
class CompilerProcess {
 public:
  CompilerProcess() = default;
  CompilerProcess(const CompilerProcess&) = delete;
  CompilerProcess& operator=(const CompilerProcess&) = delete;
  ~CompilerProcess() { hang_up(); }

  // Nothing if `stop` cannot be requested, or if the process has no result. The caller then
  // compiles by itself, which also gives it the compiler's log. Throws DeviceError once a stop is
  // requested.
  std::optional<std::string> compile(const CompilerRequest& request, const std::stop_token& stop);

 private:
  bool start();
  std::optional<std::string> ask(const CompilerRequest& request, const std::stop_token& stop);
  void hang_up();

  std::mutex mutex_;
  int socket_ = -1;
};

// All that hetra-compiler does. `compile` throws, or returns nothing, where it has no result.
[[noreturn]] void serve_compiler_requests(
    const std::function<std::string(const CompilerRequest&)>& compile);

}  // namespace hetra::detail
