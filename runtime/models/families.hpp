#pragma once

#include <hetra/detail/submission.hpp>

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "models/family.hpp"
#include "models/model_cache.hpp"

namespace hetra::detail {

// Every family that a runtime has met, and their way from and to the cache.
class Families {
 public:
  // `links` has one for each device, and null for the CPU. All outlive it.
  Families(std::span<const DeviceInfo> devices, PerDevice<LinkModel*> links, ModelCache cache)
      : devices_(devices), links_(std::move(links)), cache_(std::move(cache)) {}

  // `bytes` are those of all that the submission accesses.
  Family& of(const Submission& submission, double cost, double bytes);
  std::vector<const Family*> all() const;
  void save();

 private:
  struct Kernel {
    std::string name;
    std::string digest;
    PerDevice<std::string_view> variants;
    ModelFile stored;
    std::map<SizeClass, Family> families;
  };
  // The types, the OpenCL source and the name.
  using Key = std::tuple<const void*, const void*, std::string>;

  Kernel& kernel_of(const Submission& submission);
  void load_links();
  bool restore(const Kernel& kernel, SizeClass size, Family& family) const;
  ModelFile update_for(const Kernel& kernel) const;

  std::span<const DeviceInfo> devices_;
  PerDevice<LinkModel*> links_;
  ModelCache cache_;
  std::map<Key, Kernel, std::less<>> kernels_;
  std::uint64_t count_ = 0;
};

}  // namespace hetra::detail
