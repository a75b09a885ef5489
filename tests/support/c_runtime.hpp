// Frees what a test of hetra.h has made.
#pragma once

#include <hetra/hetra.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace hetra::test {

class CRuntime {
 public:
  explicit CRuntime(std::vector<std::string> flags) {
    flags.insert(flags.begin(), "test");
    std::vector<char*> argv;
    argv.reserve(flags.size() + 1);
    for (std::string& flag : flags) argv.push_back(flag.data());
    auto argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);
    REQUIRE(hetra_start(&runtime_, &argc, argv.data()) == HETRA_OK);
  }
  CRuntime(const CRuntime&) = delete;
  CRuntime& operator=(const CRuntime&) = delete;
  ~CRuntime() {
    if (runtime_ != nullptr) stop();
    for (hetra_buffer* buffer : buffers_) hetra_free_buffer(buffer);
  }

  hetra_runtime* get() const { return runtime_; }
  hetra_status stop() { return hetra_stop(std::exchange(runtime_, nullptr)); }
  hetra_buffer* keep(hetra_buffer* buffer) { return buffers_.emplace_back(buffer); }

  // With `columns`, it has two dimensions.
  template <class T>
  hetra_buffer* wrap(std::vector<T>& values, hetra_type type, std::int64_t columns = 0) {
    const std::array<std::int64_t, 2> extent{
        columns > 0 ? columns : std::ssize(values),
        std::ssize(values) / std::max<std::int64_t>(columns, 1)};
    hetra_buffer* made = nullptr;
    REQUIRE(hetra_wrap(runtime_, values.data(), type, columns > 0 ? 2 : 1, extent.data(), nullptr,
                       &made) == HETRA_OK);
    return keep(made);
  }
  hetra_buffer* slice(const hetra_buffer* whole, const hetra_box& box) {
    hetra_buffer* made = nullptr;
    REQUIRE(hetra_slice(whole, &box, &made) == HETRA_OK);
    return keep(made);
  }
  hetra_status submit(hetra_body body, const std::vector<hetra_argument>& arguments,
                      hetra_future** future = nullptr) const {
    const hetra_code code{"task", body};
    return hetra_submit(runtime_, &code, static_cast<int>(arguments.size()), arguments.data(),
                        nullptr, future);
  }

 private:
  hetra_runtime* runtime_ = nullptr;
  std::vector<hetra_buffer*> buffers_;
};

inline void check_refused(hetra_status status, const std::string& cause) {
  CHECK(status == HETRA_USAGE_ERROR);
  CHECK_THAT(hetra_error_message(), contains(cause));
}

}  // namespace hetra::test
