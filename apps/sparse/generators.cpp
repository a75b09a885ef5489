#include <hetra/box.hpp>
#include <hetra/error.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <new>
#include <string>
#include <system_error>
#include <utility>

#include "assembler.hpp"
#include "hash.hpp"
#include "matrix_market/readers_on_ranks.hpp"
#include "memory.hpp"
#include "over_ranks.hpp"
#include "row_entries.hpp"

namespace hetra::sparse {
namespace {

// Random numbers by position. Seeds that differ give unrelated sequences.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : origin_(hash(seed)) {}

  std::uint64_t bits(Index counter) const { return hash(origin_ + counter); }

  // In [0, 1), with 40 bits. The short sums formed here are then exact, so neither their order nor
  // fused multiply-adds can make platforms differ.
  double uniform(Index counter) const { return static_cast<double>(bits(counter) >> 24) * 0x1p-40; }

 private:
  std::uint64_t origin_;
};

void require_memory(double rows, double entries, double scratch_bytes = 0) {
  if (const auto shortage = memory_shortage({rows, rows, entries, sizeof(double), scratch_bytes})) {
    throw UsageError("the matrix " + *shortage);
  }
}

// A square matrix with room for `entries`. `add_row` appends those of one row.
Csr<double> by_rows(Index rows, const Box<1>& kept, Index entries, const auto& add_row) {
  require_memory(static_cast<double>(kept.size()), static_cast<double>(entries));
  Csr<double> matrix = holding_no_rows<double>(rows, rows, kept.lo[0]);
  reserve_huge(matrix.starts, kept.size() + 1);
  reserve_huge(matrix.columns, entries);
  reserve_huge(matrix.values, entries);
  for (Index row = kept.lo[0]; row < kept.hi[0]; ++row) {
    add_row(matrix, row);
    matrix.starts.push_back(matrix.entries());
  }
  return matrix;
}

struct Step {
  Index z, y, x;
};

// Diffusion with a conductivity in [0.5, 1.5) at each point and zero beyond the boundary. Interior
// rows sum to zero, so the matrix is as ill-conditioned as a real one. `steps` is in column order.
Csr<double> diffusion(Index depth, Index side, const std::vector<Step>& steps, KeptRows share) {
  Index entries = 0;
  for (const auto [z, y, x] : steps) {
    entries += (depth - std::abs(z)) * (side - std::abs(y)) * (side - std::abs(x));
  }
  const Index rows = depth * side * side;
  const Box<1> kept = share.of(rows);
  entries = std::min(entries, kept.size() * std::ssize(steps));

  const auto conductivity = [](Index row) { return 0.5 + Random(1).uniform(row); };
  const auto within = [](Index i, Index size) { return i >= 0 && i < size; };
  return by_rows(rows, kept, entries, [&](Csr<double>& matrix, Index row) {
    const Step point{row / side / side, row / side % side, row % side};
    const double own = conductivity(row);
    Index diagonal = 0;
    double outflow = 0;
    for (const auto [z, y, x] : steps) {
      if (!within(point.z + z, depth) || !within(point.y + y, side) || !within(point.x + x, side)) {
        outflow += own;
        continue;
      }
      const Index column = row + (z * side + y) * side + x;
      const double weight = (own + conductivity(column)) / 2;
      if (column == row) {
        diagonal = matrix.entries();
      } else {
        outflow += weight;
      }
      matrix.columns.push_back(static_cast<std::int32_t>(column));
      matrix.values.push_back(-weight);
    }
    matrix.values[diagonal] = outflow;
  });
}

// Seven points on a cube with zero beyond it. A flow along (1, 1, 1), by upwind differences, adds
// `flow` to the weight of the three neighbours that it comes from.
Csr<double> seven_points(Index side, double flow, KeptRows share) {
  const Index rows = side * side * side;
  const Box<1> kept = share.of(rows);
  const Index entries = std::min(7 * rows - 6 * side * side, 7 * kept.size());
  return by_rows(rows, kept, entries, [&](Csr<double>& matrix, Index row) {
    const auto add = [&](Index column, double value) {
      matrix.columns.push_back(static_cast<std::int32_t>(column));
      matrix.values.push_back(value);
    };
    for (const Index stride : {side * side, side, Index{1}}) {
      if (row / stride % side > 0) add(row - stride, -1 - flow);
    }
    add(row, 6 + 3 * flow);
    for (const Index stride : {Index{1}, side, side * side}) {
      if (row / stride % side < side - 1) add(row + stride, -1);
    }
  });
}

Csr<double> poisson(Index side, KeptRows share) { return seven_points(side, 0, share); }
Csr<double> convection(Index side, KeptRows share) { return seven_points(side, 2, share); }

Csr<double> stencil5(Index side, KeptRows share) {
  return diffusion(1, side, {{0, -1, 0}, {0, 0, -1}, {0, 0, 0}, {0, 0, 1}, {0, 1, 0}}, share);
}

Csr<double> stencil27(Index side, KeptRows share) {
  std::vector<Step> steps(27);
  for (Index i = 0; i < 27; ++i) steps[i] = {i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
  return diffusion(side, side, steps, share);
}

// Each edge descends `scale` times into one of four quadrants, with Graph500's probabilities.
Csr<double> rmat(Index scale, KeptRows share) {
  constexpr int draw_bits = 16;
  constexpr int draws_per_word = 64 / draw_bits;
  constexpr auto part = [](double p) { return static_cast<std::uint16_t>(p * (1 << draw_bits)); };
  constexpr std::array bounds{part(0.57), part(0.57 + 0.19), part(0.57 + 0.19 + 0.19)};

  const std::int32_t vertices = 1 << scale;
  const Index edges = Index{16} * vertices;
  const auto kept = static_cast<double>(16 * share.of(vertices).size());
  require_memory(kept / 16, kept, Assembler<double>::scratch_bytes(kept));

  constexpr Random random(2);
  Index counter = 0;
  Assembler<double> assembler(vertices, vertices, edges, share);
  for (Index edge = 0; edge < edges; ++edge) {
    std::uint32_t row = 0, column = 0;
    for (Index level = 0; level < scale; level += draws_per_word) {
      const std::uint64_t word = random.bits(counter++);
      for (int i = 0; i < draws_per_word; ++i) {
        const auto draw = static_cast<std::uint16_t>(word >> (i * draw_bits));
        const unsigned quadrant = (draw >= bounds[0]) + (draw >= bounds[1]) + (draw >= bounds[2]);
        row = row * 2 + quadrant / 2;
        column = column * 2 + quadrant % 2;
      }
    }
    // Levels are independent, so those drawn beyond `scale` can be dropped.
    assembler.add(static_cast<std::int32_t>(row & (vertices - 1)),
                  static_cast<std::int32_t>(column & (vertices - 1)),
                  0.5 + random.uniform(counter++));
  }
  return std::move(assembler).finish();
}

using Element = decltype(DenseGenerator::element);

template <Element Value>
Csr<double> dense(Index size, KeptRows share) {
  const Box<1> kept = share.of(size);
  return by_rows(size, kept, kept.size() * size, [&](Csr<double>& matrix, Index row) {
    for (std::int32_t column = 0; column < size; ++column) {
      matrix.columns.push_back(column);
      matrix.values.push_back(Value(size, row, column));
    }
  });
}

double general_element(Index size, Index i, Index j) {
  constexpr Random random(3);
  return 2 * random.uniform(i * size + j) - 1;
}

// The diagonal dominates strictly, which makes the matrix positive definite.
double spd_element(Index size, Index i, Index j) {
  constexpr Random random(4);
  const double draw = random.uniform(std::max(i, j) * size + std::min(i, j));
  return i == j ? static_cast<double>(size) + draw : 2 * draw - 1;
}

struct Generator {
  std::string_view name;
  std::string_view parameter;
  Index largest;  // the last size whose rows a 32-bit index can count
  Csr<double> (*generate)(Index, KeptRows);
  Element element = nullptr;
};

constexpr Index most_rows = std::numeric_limits<std::int32_t>::max();
constexpr std::array generators{
    Generator{"stencil5", "N", 46340, stencil5},
    Generator{"stencil27", "N", 1290, stencil27},
    Generator{"rmat", "S", 30, rmat},
    Generator{"random", "N", most_rows, dense<general_element>, general_element},
    Generator{"spd", "N", most_rows, dense<spd_element>, spd_element},
    Generator{"poisson", "N", 1290, poisson},
    Generator{"convection", "N", 1290, convection},
};

Index size_in(std::string_view size_text, const Generator& generator) {
  Index size = 0;
  const char* begin = size_text.data();
  const char* end = begin + size_text.size();
  const auto [stop, error] = std::from_chars(begin, end, size);
  if (error != std::errc{} || stop != end || size < 1 || size > generator.largest) {
    throw UsageError(fmt::format("expected {0}:{1}, where {1} is a whole number from 1 to {2}",
                                 generator.name, generator.parameter, generator.largest));
  }
  return size;
}

Csr<double> generate(const Generator& generator, std::string_view size_text, KeptRows share) {
  try {
    return generator.generate(size_in(size_text, generator), share);
  } catch (const std::bad_alloc&) {
    throw UsageError("the matrix does not fit in memory");
  }
}

std::string generator_list() {
  std::string list;
  for (const Generator& generator : generators) {
    list += fmt::format("{}{}:{}", list.empty() ? "" : ", ", generator.name, generator.parameter);
  }
  return list;
}

struct Request {
  const Generator* generator;  // null if there is none of that name
  std::string_view size;
  bool sized;
};

Request request_in(std::string_view name) {
  const std::size_t colon = name.find(':');
  const std::string_view size = colon == name.npos ? "" : name.substr(colon + 1);
  const auto generator = std::ranges::find(generators, name.substr(0, colon), &Generator::name);
  return {generator == generators.end() ? nullptr : &*generator, size,
          !size.empty() && size.find_first_not_of("0123456789") == size.npos};
}

// A generator's name with a size means the same in every folder. Any other name may be a file's.
bool is_file(std::string_view name) {
  const Request request = request_in(name);
  std::error_code ignored;
  return (request.generator == nullptr || !request.sized) && std::filesystem::exists(name, ignored);
}

Matrix load_rows(std::string_view name, KeptRows share, OneRow one_row = OneRow::stays) {
  const auto [generator, size, sized] = request_in(name);
  const bool known = generator != nullptr;
  if (is_file(name)) return read_rows(name, share, one_row);
  if (known) {
    try {
      return generate(*generator, size, share);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", name, error.what()));
    }
  }
  if (sized) {
    throw UsageError(fmt::format("{}: no such file or generator; the generators are {}", name,
                                 generator_list()));
  }
  return read_rows(name, share, one_row);
}

// Under --as-rank no other rank says which elements it reads, so this one needs the rows of all
// that might. A generated grid has them within the same distance as those that this rank reads.
Matrix load_with_neighbours(std::string_view name, Share share, OneRow one_row) {
  if (name.starts_with("rmat:") || is_file(name)) return load_rows(name, {}, one_row);
  const auto reach_of = [&](const auto& own) {
    Index farthest = 0;
    for (const Index column : own.columns)
      farthest = std::max(farthest, std::abs(column - own.first_row));
    return farthest / std::max(1, own.rows / share.ranks) + 2;
  };
  const Index neighbours = std::visit(reach_of, load_rows(name, {share}));
  return load_rows(name, {share, neighbours});
}

// Whether rank 0 has the file, and each other rank has a copy or at least asks for the same name.
bool is_one_file(Runtime& runtime, std::string_view name) {
  const bool is_here = is_file(name);
  if (runtime.all_reduce(is_here, std::logical_and())) return true;
  return !apps::if_all_agree(runtime, std::string(runtime.rank() > 0 || is_here ? name : ""))
              .empty();
}

Matrix load_own_rows(Runtime& runtime, std::string_view name, OneRow one_row) {
  const Share share{runtime.rank(), runtime.ranks()};
  if (runtime.config().as_rank) return load_with_neighbours(name, share, one_row);
  if (runtime.ranks() > 1 && is_one_file(runtime, name)) {
    if (auto matrix = read_in_parallel(runtime, name, one_row)) return std::move(*matrix);
    return read_on_first_rank(runtime, name, one_row);
  }
  Matrix matrix;
  runtime.together([&] { matrix = load_rows(name, {share}, one_row); });
  return matrix;
}

}  // namespace

std::optional<DenseGenerator> dense_generator(std::string_view name) {
  const auto [generator, size, sized] = request_in(name);
  if (generator == nullptr || generator->element == nullptr || !sized) return std::nullopt;
  return DenseGenerator{size_in(size, *generator), generator->element};
}

Matrix load_matrix(std::string_view name, Share share) {
  return with_all_rows(load_rows(name, {share}));
}

Matrix load_matrix(Runtime& runtime, std::string_view name) {
  return load_own_rows(runtime, name, OneRow::stays);
}

Matrix load_vector(Runtime& runtime, std::string_view name) {
  return load_own_rows(runtime, name, OneRow::becomes_column);
}

}  // namespace hetra::sparse
