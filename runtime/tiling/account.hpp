// What --explain says about chains.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "tiling/tiling.hpp"

namespace hetra::detail {

// Such as "8 x 512 in 16 bands".
std::string describe(const Tiling& tiling);

class TilingAccount {
 public:
  struct Run {
    std::span<const std::string_view> kernels;  // one for each launch
    std::string_view shape;
    std::string_view end;
    bool is_replayed = false;  // its plan was that of an earlier chain
    double seconds = 0;
    double untiled_seconds = 0;  // 0 if unknown
  };

  void note_chain(const Run& run);
  // The launches before `end` shared too little data.
  void note_refusal(std::string_view end) { ++refusals_[std::string(end)]; }
  void note_timing(std::string_view kernel) { ++timed_[std::string(kernel)]; }
  void note_postponement() { has_postponed_ = true; }
  void note_pause() { ++pauses_; }

  // Empty if there has been no chain.
  std::string text() const;

 private:
  using Counts = std::map<std::string, int>;

  Counts tiled_;
  Counts timed_;
  Counts shapes_;
  Counts ends_;
  Counts refusals_;
  int chains_ = 0;
  int replayed_ = 0;
  int pauses_ = 0;
  bool has_postponed_ = false;
  double seconds_ = 0;
  double untiled_seconds_ = 0;
};

}  // namespace hetra::detail
