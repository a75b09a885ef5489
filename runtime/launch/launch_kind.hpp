#pragma once

#include <hetra/detail/submission.hpp>

#include <atomic>
#include <optional>

#include "compiler/stencil.hpp"

namespace hetra::detail {

// What the CPU needs to know to run the launches of one kernel briefly, or tile by tile. They have
// one range and one shape of arguments. Any thread may use it.
class LaunchKind {
 public:
  virtual ~LaunchKind() = default;

  virtual const std::optional<Stencil>& stencil() const = 0;
  // No other kind has had it, whereas an address may be used again.
  Index serial() const { return serial_; }

  // How long one core would take for such a launch; negative until one has run.
  double cpu_seconds() const { return cpu_seconds_.load(std::memory_order_relaxed); }
  void note_cpu_seconds(double seconds) const;
  // Whether it has so few operations that reading the clock would take longer.
  bool is_trivial() const { return is_trivial_; }

 protected:
  explicit LaunchKind(bool is_trivial);

 private:
  bool is_trivial_;
  Index serial_;
  mutable std::atomic<double> cpu_seconds_;
};

// That of a hand-written kernel, whose accesses all have neighbourhoods or are reductions.
class DeclaredKind final : public LaunchKind {
 public:
  static bool fits(const Submission& submission);
  explicit DeclaredKind(const Submission& submission);

  const std::optional<Stencil>& stencil() const override { return stencil_; }

 private:
  std::optional<Stencil> stencil_;
};

}  // namespace hetra::detail
