// A stand-in for NVML. Card n draws 100 (n + 1) watts, and its counter moves ten times a second.
// From card 8 on there is no counter, as on GPUs before Volta.
#include <array>
#include <atomic>
#include <chrono>
#include <string>

namespace {

constexpr int not_started = 1;
constexpr int not_supported = 3;
constexpr int not_found = 6;

std::atomic<int> starts{0};
std::array<int, 10> cards{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are NVML's names
extern "C" {

int nvmlInit_v2() { return ++starts > 0 ? 0 : not_started; }

int nvmlShutdown() { return starts-- > 0 ? 0 : not_started; }

const char* nvmlErrorString(int result) {
  return result == not_supported ? "Not Supported" : "Unknown Error";
}

// The driver's double has the text "double n" as the bytes of a UUID.
int nvmlDeviceGetHandleByUUID(const char* uuid, int** gpu) {
  if (starts == 0) return not_started;
  for (int& card : cards) {
    if (uuid != "GPU-646f7562-6c65-203" + std::to_string(card) + "-0000-000000000000") continue;
    *gpu = &card;
    return 0;
  }
  return not_found;
}

int nvmlDeviceGetTotalEnergyConsumption(const int* gpu, unsigned long long* millijoules) {
  if (starts == 0) return not_started;
  if (*gpu >= 8) return not_supported;
  const auto tenths =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(100);
  *millijoules = static_cast<unsigned long long>(tenths) * 10'000 * static_cast<unsigned>(*gpu + 1);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
