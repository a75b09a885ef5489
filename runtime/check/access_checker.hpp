#pragma once

#include <hetra/detail/checked_view.hpp>

#include <cstddef>
#include <string>
#include <vector>

#include "launch/workload.hpp"

namespace hetra::detail {

// Watches one argument of one task or launch in checking mode. Every finding is a UsageError.
class AccessChecker final : public ElementSource {
 public:
  // `unwritten` is what the body reads, or may read, although nothing has written it.
  AccessChecker(const Workload& workload, std::size_t argument, const RawView& view,
                std::vector<Box3> unwritten);

  void begin_chunk(const Box3& chunk);
  void end_chunk();
  // Also notices writes that bypass the view's operators, by comparing all of it after each chunk.
  void watch_memory();

  void* element(const Extent3& at) override;
  void touch_all() const override;

 private:
  struct Use {
    Index chunk = -1;  // the first that touched the element
    bool shared = false;
    bool written = false;
  };
  struct Touched {
    Extent3 at;
    std::size_t saved_at = 0;  // its old value, in `saved_`
  };

  [[noreturn]] void report(const std::string& what) const;
  std::string name(const Extent3& at) const;
  void check(const Extent3& at);
  std::byte* address(const Extent3& at) const;
  bool declared(const Extent3& at) const;
  void note(const Extent3& at, bool written);

  const Workload& workload_;
  std::size_t argument_;
  RawView view_;
  int rank_ = 3;
  std::size_t element_size_;
  std::vector<Box3> unwritten_;

  // Only for a kernel.
  bool is_narrowed_;
  std::vector<Box3> footprint_;
  Box3 chunk_;
  Index chunk_number_ = -1;
  std::vector<Use> uses_;  // for each element, if the view is written
  std::vector<Touched> touched_;
  std::vector<std::byte> saved_;
  std::vector<std::byte> snapshot_;
};

}  // namespace hetra::detail
