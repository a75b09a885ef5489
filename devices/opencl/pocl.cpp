#include "opencl/pocl.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>

#include "common/xdg.hpp"

namespace hetra::detail::opencl {
namespace {

namespace fs = std::filesystem;

// PoCL cannot compile without writing to its cache, so a read-only one needs a stand-in.
class ScratchCache {
 public:
  ScratchCache() {
    const fs::path usual = xdg_cache_home() / "pocl/kcache";
    if (std::getenv("POCL_CACHE_DIR") != nullptr || usual.is_relative()) return;
    std::error_code error;
    fs::create_directories(usual, error);
    if (!error && access(usual.c_str(), W_OK) == 0) return;
    std::string name = fs::temp_directory_path(error) / "hetra-pocl-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) return;
    folder_ = name;
    setenv("POCL_CACHE_DIR", name.c_str(), /*replace=*/0);
  }
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
  }

 private:
  fs::path folder_;
};

}  // namespace

void prepare_pocl(int threads) {
  static bool prepared = false;
  if (std::exchange(prepared, true)) return;
  // Otherwise it takes every core.
  setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(std::max(threads, 1)).c_str(), /*replace=*/0);
  static const ScratchCache cache;
}

}  // namespace hetra::detail::opencl
