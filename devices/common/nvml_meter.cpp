// NVML comes with NVIDIA's driver, but its header does not come with every toolkit.
#include <hetra/error.hpp>

#include <fmt/core.h>

#include "common/meters.hpp"
#include "common/shared_library.hpp"

namespace hetra::detail {
namespace {

struct Nvml {
  using Result = int;  // 0 is success
  using Gpu = void*;

  void require(Result result, std::string_view what) const {
    if (result != 0) throw DeviceError(fmt::format("NVML cannot {}: {}", what, describe(result)));
  }

  SharedLibrary library{"libnvidia-ml.so.1"};
  Result (*start)() = library.function<decltype(start)>("nvmlInit_v2");
  Result (*stop)() = library.function<decltype(stop)>("nvmlShutdown");
  const char* (*describe)(Result) = library.function<decltype(describe)>("nvmlErrorString");
  Result (*find)(const char* uuid,
                 Gpu*) = library.function<decltype(find)>("nvmlDeviceGetHandleByUUID");
  Result (*millijoules)(Gpu, unsigned long long*) =
      library.function<decltype(millijoules)>("nvmlDeviceGetTotalEnergyConsumption");
};

// NVML counts its starts and stops, so several of these may live at once.
struct StartedNvml : Nvml {
  StartedNvml() { require(start(), "start"); }
  StartedNvml(const StartedNvml&) = delete;
  StartedNvml& operator=(const StartedNvml&) = delete;
  ~StartedNvml() { stop(); }
};

class NvmlMeter final : public EnergyMeter {
 public:
  explicit NvmlMeter(std::string_view uuid) {
    std::string name = "GPU";
    for (int place = 0; const char byte : uuid) {
      const bool begins_group = place == 0 || (place >= 4 && place <= 10 && place % 2 == 0);
      name += fmt::format("{}{:02x}", begins_group ? "-" : "", static_cast<unsigned char>(byte));
      ++place;
    }
    nvml_.require(nvml_.find(name.c_str(), &gpu_), "find this GPU");
    first_ = counter();
  }

  // It has 64 bits, and so does not wrap.
  Reading read() override { return {1e-3 * static_cast<double>(counter() - first_)}; }
  double period() const override { return 0.1; }

 private:
  unsigned long long counter() const {
    unsigned long long value = 0;
    nvml_.require(nvml_.millijoules(gpu_, &value), "read this GPU's energy");
    return value;
  }

  StartedNvml nvml_;
  Nvml::Gpu gpu_ = nullptr;
  unsigned long long first_ = 0;
};

}  // namespace

std::unique_ptr<EnergyMeter> open_nvml(std::string_view uuid) {
  return std::make_unique<NvmlMeter>(uuid);
}

}  // namespace hetra::detail
