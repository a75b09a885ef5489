#pragma once

#include <hetra/detail/submission.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/footprints.hpp"
#include "compiler/operations.hpp"
#include "launch/launch_kind.hpp"
#include "support/spin_lock.hpp"

namespace hetra::detail {

// What is known about the launches of one portable kernel with one range and one shape of
// arguments. Any thread may use it.
class Analysis final : public LaunchKind {
 public:
  // The range is valid and not empty. Throws UsageError if the launch is provably wrong.
  explicit Analysis(const Submission& submission);

  // A loop cuts each step as it cut the last, so the footprints of recent chunks are remembered.
  Footprint footprint(std::size_t argument, const Box3& chunk) const;
  bool aliased() const { return footprints_.aliased(); }
  bool independent() const { return footprints_.independent(); }
  const std::optional<Operations>& operations() const { return operations_; }
  bool separable(int dimension) const;
  const std::optional<Stencil>& stencil() const override;

 private:
  enum class Answer : std::uint8_t { unknown, no, yes };
  struct KnownChunk {
    Box3 box;
    std::vector<std::optional<Footprint>> footprints;  // for each argument
  };

  Footprints footprints_;
  std::optional<Operations> operations_;
  mutable std::once_flag has_stencil_;
  mutable std::optional<Stencil> stencil_;
  mutable std::array<std::atomic<Answer>, 3> separable_{};
  mutable SpinLock lock_;
  mutable std::vector<KnownChunk> chunks_;
};

// The analyses of recent launches. Making one takes microseconds, and a time loop repeats a few.
class Analyses {
 public:
  // Throws as the constructor of Analysis does.
  std::shared_ptr<const Analysis> of(const Submission& submission);
  std::shared_ptr<const DeclaredKind> declared_by(const Submission& submission);

 private:
  struct Entry {
    std::vector<Index> key;
    std::shared_ptr<const LaunchKind> kind;
  };

  template <class Kind>
  std::shared_ptr<const Kind> find_or_make(const Submission& submission, const auto& write_key);

  SpinLock lock_;
  std::unordered_map<std::uint64_t, Entry> entries_;  // by the hash of the key
};

}  // namespace hetra::detail
