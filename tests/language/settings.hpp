// Runs a check wherever a kernel can run.
#pragma once

#include <hetra/hetra.hpp>

#include <functional>

#include "runtime/support/everywhere.hpp"
#include "runtime/support/ranks.hpp"
#include "support/catch.hpp"

namespace hetra::test {

enum class Passes : bool { usual, every };

// On the CPU that includes --check. On an accelerator it can include each of the passes.
inline void in_every_setting(Passes passes, const std::function<void(Runtime&)>& check) {
  std::vector<Config> configs = configs_under_test();
  const Config first = configs.front();
  if (first.devices == "cpu") {
    configs.emplace_back(first).check = true;
  } else if (passes == Passes::every) {
    for (const char* list :
         {"vector=4,unroll=2,narrow=on", "outputs=2,stage=16,group=32,coalesce=on",
          "nested=work-group,threshold=2,tree=on,group=32,collapse=on"})
      configs.emplace_back(first).passes = list;
  }
  for (const Config& config : configs) {
    CAPTURE(config.devices, config.check, config.passes);
    Runtime rt(config);
    check(rt);
    rt.wait();
  }
}

template <class T>
std::vector<T> values_of(Runtime& rt, const Buffer<T>& buffer) {
  const auto view = rt.host_view(in(buffer));
  return {view.begin(), view.end()};
}

template <class T>
Buffer<T> buffer_of(Runtime& rt, const std::vector<T>& values) {
  const auto buffer = rt.buffer<T>(std::ssize(values));
  std::ranges::copy(values, rt.host_view(out(buffer)).begin());
  return buffer;
}

// The kernel's last argument is its output, which has to equal what plain calls of the lambda give.
template <class T, class Body, class... Arguments>
void require_as_native(Index size, const Kernel<Body>& kernel, const Arguments&... arguments) {
  std::vector<T> expected(static_cast<std::size_t>(size));
  for (Index i = 0; i < size; ++i) Body{}(i, arguments..., View<T>(expected.data(), size, 1));
  in_every_setting(Passes::every, [&](Runtime& rt) {
    std::vector<T> found(expected.size());
    rt.parallel_for(size, kernel, arguments..., inout(rt.wrap(found)));
    rt.wait();
    REQUIRE(std::ranges::mismatch(found, expected).in1 - found.begin() == size);
  });
}

}  // namespace hetra::test
