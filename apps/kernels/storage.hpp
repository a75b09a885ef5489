#pragma once

#include <hetra/runtime.hpp>

#include <memory>
#include <span>
#include <vector>

#include "catalogue.hpp"

namespace hetra::kernels {

// Makes a problem's buffers: owned ones, or wrapped ones over memory that it keeps. Declare it
// before them, so that the runtime has forgotten that memory when it is freed.
class Storage {
 public:
  explicit Storage(const Setup& setup) : runtime_(setup.runtime), wrapped_(setup.wrapped) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  Runtime& runtime() const { return runtime_; }

  template <int Rank>
  Buffer<double, Rank> buffer(Extent<Rank> extent) {
    if (!wrapped_) return runtime_.buffer<double>(extent);
    return runtime_.wrap(map(static_cast<std::size_t>(extent.size())), extent);
  }

  // Row by row.
  template <int Rank>
  std::vector<double> copy_of(const Buffer<double, Rank>& buffer) const {
    const auto view = runtime_.host_view(in(buffer));
    std::vector<double> copy;
    copy.reserve(static_cast<std::size_t>(view.size()));
    for (const double value : view) copy.push_back(value);
    return copy;
  }

 private:
  std::span<double> map(std::size_t count);

  Runtime& runtime_;
  bool wrapped_;
  std::vector<std::shared_ptr<void>> mappings_;
};

}  // namespace hetra::kernels
