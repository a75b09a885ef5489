#include "slices.hpp"

#include <hetra/runtime.hpp>

namespace hetra::sparse {

void inspect_in_parts(Runtime& runtime, Index count,
                      const std::function<void(Index, Index)>& part) {
  const Index parts = std::min<Index>(64, count / 1024);
  if (parts < 2) return part(0, count);
  std::vector<Future<>> futures;
  futures.reserve(static_cast<std::size_t>(parts));
  const auto run = [&](Index at) { part(count * at / parts, count * (at + 1) / parts); };
  for (Index at = 0; at < parts; ++at) futures.push_back(runtime.submit("inspect matrix", run, at));
  // All of them have to end before anything is thrown, since they use this frame.
  std::exception_ptr cancellation;
  for (Future<>& future : futures) {
    try {
      future.get();
    } catch (const Cancelled&) {
      cancellation = std::current_exception();
    }
  }
  if (cancellation) std::rethrow_exception(cancellation);
}

}  // namespace hetra::sparse
