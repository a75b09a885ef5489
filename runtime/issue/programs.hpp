#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>
#include <vector>

#include "device.hpp"
#include "launch/workload.hpp"
#include "support/strand.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// Compiles each kernel once for each device, on a thread of its own so that the others carry on.
// It is called from `strand`, and answers there.
class Programs {
 public:
  using Compiled = std::function<void(const Program*, std::exception_ptr)>;

  Programs(const DeviceTable& devices, Strand& strand, Strand::Function prepare_thread,
           Executor& executor, Tracer* tracer)
      : devices_(devices),
        strand_(strand),
        executor_(executor),
        tracer_(tracer),
        compiler_(std::move(prepare_thread), &executor) {}

  // The program is null where the device's variant is a host function.
  // A trace shows the wait as that of `task`, if there is one.
  void get(DeviceId device, const Call& call, const Specialisation& specialisation,
           Compiled compiled, TaskId task = 0);
  // Whether get() would answer at once, or has only a failure to report.
  bool is_ready(DeviceId device, const Call& call, const Specialisation& specialisation) const;
  // For work that does not wait for it. Returns the program if it is there already.
  const Program* compile_in_background(DeviceId device, const Call& call,
                                       const Specialisation& specialisation);
  // The same, with a call when it is there.
  void get_in_background(DeviceId device, const Call& call, const Specialisation& specialisation,
                         Compiled compiled);
  // Abandons what is being compiled.
  void stop();

  void between_compilations(Strand::Function function) { compiler_.post(std::move(function)); }

 private:
  using Key = std::tuple<DeviceId, const ir::Kernel*, Specialisation, std::string>;
  struct Entry {
    std::shared_ptr<Program> program;
    std::vector<Compiled> waiting;
    bool is_compiling = false;
  };
  using Entries = std::map<Key, Entry>;

  std::optional<Key> key_of(DeviceId device, const Call& call,
                            const Specialisation& specialisation) const;
  void compile(Entries::iterator entry, DeviceId device, const Call& call, std::stop_token stop);
  void finish(Entries::iterator entry, std::shared_ptr<Program> program, std::exception_ptr error);

  const DeviceTable& devices_;
  Strand& strand_;
  const Executor& executor_;
  Tracer* tracer_;
  Entries entries_;
  std::stop_source stopping_;
  Strand compiler_;
};

}  // namespace hetra::detail
