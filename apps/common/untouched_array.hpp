#pragma once

#include <hetra/box.hpp>

#include <cstdlib>
#include <memory>
#include <new>

namespace hetra::apps {

// Zeros, which take memory only in the pages that are written. So a rank can index it as the whole
// job does, and pay for its own elements and their neighbours.
template <class T>
class UntouchedArray {
 public:
  explicit UntouchedArray(Index size = 0)
      // NOLINTNEXTLINE(cppcoreguidelines-no-malloc): only calloc leaves large arrays untouched
      : data_(static_cast<T*>(std::calloc(static_cast<std::size_t>(size) + 1, sizeof(T))),
              &std::free) {
    if (!data_) throw std::bad_alloc();
  }

  T* data() const { return data_.get(); }
  T& operator[](Index i) const { return data()[i]; }

 private:
  std::unique_ptr<T, void (*)(void*)> data_;
};

}  // namespace hetra::apps
