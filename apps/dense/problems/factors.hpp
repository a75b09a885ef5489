#pragma once

#include <hetra/dense/blocks.hpp>
#include <hetra/runtime.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "over_ranks.hpp"

namespace hetra::dense_runs {

// What a routine left in place of the matrix. All ranks ask for its parts alike, and only rank 0
// gets them, so that none has to hold it all.
template <class T>
class Factors {
 public:
  // By column and row, from the corner that was asked for.
  using Block = View<const T, 2>;
  using Column = std::span<const T>;
  enum class Order : std::uint8_t { forward, backward };

  // Of a matrix without padding in this process's memory, and of a distributed one.
  Factors(Runtime& runtime, dense::Routine given, Block whole);
  Factors(Runtime& runtime, dense::Routine given, Buffer<const T, 2> whole);

  // Runs of columns that are small beside a rank's part.
  std::vector<Box<1>> strips() const;
  // The block may be used as long as `storage` is left alone. It is empty but on rank 0.
  Block block(const Box<2>& box, std::vector<T>& storage) const;
  void for_each_column(const std::function<void(Index, Column)>& visit,
                       Order order = Order::forward) const;
  // As a Matrix Market file, of which each rank writes a part.
  void write(const std::filesystem::path& path) const;

  template <class Value>
  Value as_on_first_rank(const Value& own) const {
    return apps::on_first_rank(runtime_, own);
  }

  dense::Routine routine;
  Index rows;
  Index cols;
  std::span<const std::int32_t> pivots;
  std::span<const T> tau;

 private:
  Runtime& runtime_;
  Block local_;
  Buffer<const T, 2> distributed_;
};

extern template class Factors<float>;
extern template class Factors<double>;

}  // namespace hetra::dense_runs
