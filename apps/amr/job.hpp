#pragma once

#include <hetra/amr/detail/launcher.hpp>

#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace hetra::amr {

using detail::Site;
using Array = Buffer<double, 2>;  // by component and cell
using Arrays = std::vector<Array>;

// Kernels that belong together. On the CPU they make one task, which keeps what they pass to each
// other in its core's cache. On an accelerator each is a launch with dependencies of its own.
class Job {
 public:
  using Fields = std::span<const Field>;

  explicit Job(Site site) : site_(std::move(site)) {}

  // Returns the array's place among the fields that the body gets.
  std::size_t use(const Array& array, Mode mode);
  std::size_t arrays() const { return accesses_.size(); }

  // The body must own what it refers to. Cost and urgency are for the CPU.
  void submit(std::string_view name, Cost total, int urgency, std::function<void(Fields)> body) &&;

 private:
  Site site_;
  std::vector<Access<double, 2>> accesses_;
};

// Fields that last as long as one body of a job.
class Workspace {
 public:
  // `kept` holds an accelerator's arrays, which the next workspace of the same batch uses again.
  Workspace(const Site& site, Arrays& kept) : site_(site), kept_(kept) {}

  Field take(Index components, Index cells);

 private:
  const Site& site_;
  Arrays& kept_;
  std::size_t taken_ = 0;
  std::vector<bool> in_use_;
};

}  // namespace hetra::amr
