#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace hetra {

// One row of the table from which flags, variables, help and the reference page are made.
struct Option {
  std::string_view name;   // `device-memory` is also HETRA_DEVICE_MEMORY and --hetra-device-memory
  std::string_view value;  // what help calls the value; empty for a switch
  std::string_view help;
};

struct PolicyInfo {
  std::string_view option;  // the one that selects it
  std::string_view name;
  std::string_view description;
};

// Config{} holds the defaults and ignores the environment. docs/options.md lists the values.
struct Config {
  std::string devices = "auto";
  int cpus = 0;  // 0: every core that the process may use
  std::string split = "auto";
  std::size_t device_memory = 0;  // bytes for each device; 0: nine tenths of its memory
  std::string cache_dir;          // empty: the XDG cache
  std::size_t window = 8192;
  bool check = false;
  std::uint64_t shuffle = 0;  // a seed; 0: off

  // Gets each failure that nothing had reported when the runtime was destroyed.
  std::function<void(std::exception_ptr)> on_unobserved_failure;

  // The defaults, changed by the HETRA_* variables.
  static Config from_environment();

  // from_environment(), changed by the --hetra-* flags, which are removed from the arguments.
  static Config from_args(int& argc, char** argv);

  static std::span<const Option> options();
  static std::span<const PolicyInfo> policies();

  // Throws UsageError, which lists what is valid.
  void set(std::string_view name, std::string_view value);
};

}  // namespace hetra
