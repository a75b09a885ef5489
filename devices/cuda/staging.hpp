#pragma once

#include <array>
#include <cstddef>

#include "cuda/driver.hpp"
#include "cuda/gpu.hpp"
#include "device.hpp"

namespace hetra::detail::cuda {

// Moves boxes between the host and a GPU through a ring of pinned blocks. The host fills or
// empties one block while the GPU moves the others. Only a stream's thread uses it, since the calls
// return when the data has arrived.
class Staging {
 public:
  Staging(const Gpu& gpu, CUcontext context, CUstream stream);

  void upload(const Copy& copy);
  void download(const Copy& copy);

 private:
  // Large enough to hide the cost of a call, and small enough that a matrix tile is pipelined.
  static constexpr std::size_t block_bytes = std::size_t{1} << 20;
  static constexpr std::size_t blocks = 4;

  // The ring's block for the `index`th piece, laid out densely.
  Place block_for(std::size_t index, const Copy& piece) const;
  void send(std::size_t index, const Copy& piece);
  void await(std::size_t index) const;

  const Gpu& gpu_;
  CUstream stream_;
  Owned<std::byte*> pinned_;
  std::array<Owned<CUevent>, blocks> moved_;
};

}  // namespace hetra::detail::cuda
