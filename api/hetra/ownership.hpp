// Which rank owns which part of a buffer, or runs which part of a launch.
#pragma once

#include <hetra/box.hpp>
#include <hetra/buffer.hpp>
#include <hetra/detail/box3.hpp>
#include <hetra/error.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace hetra {

template <int Rank>
struct Portion {
  Box<Rank> box;
  int rank = 0;

  friend bool operator==(const Portion&, const Portion&) = default;
};

// Portions that cover a whole without overlapping.
template <int Rank>
using Ownership = std::vector<Portion<Rank>>;

// One run of the first dimension for each rank, in order. Their lengths differ by at most one.
template <int Rank>
Ownership<Rank> blocks(const Extent<Rank>& extent, int ranks) {
  if (ranks < 1) throw UsageError("blocks: there must be at least one rank");
  Ownership<Rank> portions;
  Box<Rank> box{{}, extent};
  for (int rank = 0; rank < ranks; ++rank) {
    box.hi[0] = box.lo[0] + extent[0] / ranks + (rank < extent[0] % ranks ? 1 : 0);
    portions.push_back({box, rank});
    box.lo[0] = box.hi[0];
  }
  return portions;
}

// Tiles, dealt in turn along each dimension to a grid of ranks, which is numbered like an array.
template <int Rank>
Ownership<Rank> block_cyclic(const Extent<Rank>& extent, const Extent<Rank>& tile,
                             const Extent<Rank>& grid) {
  constexpr Index most_tiles = Index{1} << 22;
  Extent<Rank> tiles;
  double count = 1;
  for (int d = 0; d < Rank; ++d) {
    if (tile[d] < 1 || grid[d] < 1) throw UsageError("block_cyclic: a tile or a grid is empty");
    tiles[d] = extent[d] < 1 ? 0 : (extent[d] - 1) / tile[d] + 1;
    count *= static_cast<double>(tiles[d]);
  }
  if (count > most_tiles) throw UsageError("block_cyclic: there are more than 4,194,304 tiles");
  Ownership<Rank> portions(static_cast<std::size_t>(tiles.size()));
  for (Index number = 0; auto& [box, rank] : portions) {
    Index rest = number++;
    Index stride = 1;
    for (int d = Rank - 1; d >= 0; stride *= grid[d], rest /= tiles[d], --d) {
      box.lo[d] = rest % tiles[d] * tile[d];
      box.hi[d] = extent[d] - box.lo[d] < tile[d] ? extent[d] : box.lo[d] + tile[d];
      rank += static_cast<int>(rest % tiles[d] % grid[d] * stride);
    }
  }
  return portions;
}

namespace detail {

class Partition;

std::shared_ptr<const Partition> partition_of(const Ownership<3>& portions);

}  // namespace detail

// An Ownership that has been indexed once. distribute() and on() take it in a time that does not
// grow with the number of portions, and its copies and buffers share one list.
//
//   const Distribution rows(blocks(Extent{n}, rt.ranks()));
//   rt.parallel_for(n, kernel, in(x), out(y), on(rows));
template <int Rank>
class Distribution {
 public:
  // Has no portions, so that on() leaves a launch to the owners of its arguments.
  Distribution() = default;
  explicit Distribution(const Ownership<Rank>& portions) {
    Ownership<3> padded;
    padded.reserve(portions.size());
    for (const auto& [box, rank] : portions) padded.push_back({detail::pad(box), rank});
    if (!padded.empty()) partition_ = detail::partition_of(padded);
  }

  friend const std::shared_ptr<const detail::Partition>& detail_partition(const Distribution& own) {
    return own.partition_;
  }

 private:
  std::shared_ptr<const detail::Partition> partition_;
};

// One end of a message, for Runtime::exchange: the rank at the other end, and what is sent or
// overwritten here.
template <class T, int Rank = 1>
struct Transfer {
  int rank = 0;
  Buffer<T, Rank> buffer;
};

// The boxes of buffers that one rank has sent to others, or has received.
struct MessageCount {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  // A sum over the boxes and their two ranks. Over all ranks, it is the same for what is sent as
  // for what is received.
  std::uint32_t checksum = 0;
};

}  // namespace hetra
