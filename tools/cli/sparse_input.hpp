// What the sparse commands share: their matrix and vector, in the type that they compute in.
#pragma once

#include <hetra/error.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "files.hpp"
#include "over_ranks.hpp"

namespace hetra::cli {

struct SparseInput {
  SparseInput(Runtime& runtime, const std::string& source,
              const std::optional<std::string>& vector_file, bool is_for_solving)
      : is_right_hand_side(is_for_solving) {
    // The vector first, since the matrix may take long.
    if (vector_file) vector = sparse::load_vector(runtime, *vector_file);
    matrix = sparse::load_matrix(runtime, source);
  }

  bool is_real() const { return matrix.index() == 0 && (!vector || vector->index() == 0); }

  sparse::Matrix matrix;
  std::optional<sparse::Matrix> vector;
  bool is_right_hand_side;
};

template <class T>
using RealOf = decltype(std::real(T{}));
template <class T>
constexpr bool is_complex = !std::is_floating_point_v<T>;

// A complex source always has a complex `T`.
template <class T>
sparse::Csr<T> converted(sparse::Matrix&& matrix) {
  return std::visit(
      []<class From>(sparse::Csr<From>& from) {
        sparse::Csr<T> to{from.rows, from.cols, std::move(from.starts), std::move(from.columns)};
        to.first_row = from.first_row;
        if constexpr (std::is_same_v<From, T>) {
          to.values = std::move(from.values);
        } else if constexpr (is_complex<T> || !is_complex<From>) {
          to.values.reserve(from.values.size());
          for (const From& value : std::exchange(from.values, {})) {
            to.values.push_back(static_cast<T>(
                static_cast<std::conditional_t<is_complex<From>, T, RealOf<T>>>(value)));
          }
        }
        return to;
      },
      matrix);
}

template <class T>
std::vector<T> part_of_vector(const sparse::Csr<T>& file, Index size, Box<1> part,
                              const std::string& name) {
  if (file.cols != 1 || file.rows != size) {
    throw FileError(fmt::format("{}: it {}, but the matrix needs a vector of {} elements", name,
                                shape_of(file.rows, file.cols), size));
  }
  std::vector<T> x(static_cast<std::size_t>(part.size()));
  for (Index row = part.lo[0]; row < part.hi[0]; ++row) {
    if (file.start(row) < file.start(row + 1))
      x[static_cast<std::size_t>(row - part.lo[0])] =
          file.values[static_cast<std::size_t>(file.start(row))];
  }
  return x;
}

// The matrix and the vector in one type.
template <class T>
struct SparseSystem {
  SparseSystem(Runtime& runtime, SparseInput&& input, const std::optional<std::string>& vector_file)
      : csr(converted<T>(std::move(input.matrix))),
        length(input.is_right_hand_side && input.vector ? csr.rows : csr.cols),
        entries(apps::sum_over_ranks(runtime, csr.entries())),
        rows(blocks(Extent{csr.rows}, runtime.ranks())) {
    if (!input.vector) return;
    const Ownership<1> parts = blocks(Extent{length}, runtime.ranks());
    const std::vector<T> own = part_of_vector(converted<T>(std::move(*input.vector)), length,
                                              parts[static_cast<std::size_t>(runtime.rank())].box,
                                              vector_file.value_or(""));
    // The check of a product reads the elements that this rank's rows multiply.
    std::span<const std::int32_t> needed;
    if (!input.is_right_hand_side && !runtime.config().dry_run) needed = csr.columns;
    given = apps::with_halo<T>(runtime, parts, own, needed);
  }

  Buffer<T> column(Runtime& runtime) const {
    const auto made = runtime.buffer<T>(csr.rows);
    runtime.distribute(made, rows);
    return made;
  }

  // Of the vector that was given, or else the default one.
  T element(Index i) const {
    return given ? (*given)[i] : T(1 + static_cast<RealOf<T>>(i % 7) / 8);
  }
  // Each rank has its part.
  Buffer<const T> vector(Runtime& runtime) const {
    const auto made = runtime.buffer<T>(length);
    runtime.distribute(made, blocks(made.extent(), runtime.ranks()));
    runtime.submit_group("set vector", overwrite(made), [&](Box<1> part) {
      const auto set = [this, part](View<T> to) {
        for (Index i = 0; i < to.size(); ++i) to[i] = element(part.lo[0] + i);
      };
      runtime.submit("set vector", set, overwrite(made.slice(part)));
    });
    runtime.wait();
    return made;
  }

  sparse::Csr<T> csr;
  std::optional<apps::UntouchedArray<T>> given;
  Index length;
  std::int64_t entries;
  Ownership<1> rows;
};

}  // namespace hetra::cli
