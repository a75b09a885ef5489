// Submits the tasks of one call. A task's body is written once, over tiles, and runs on any device.
#pragma once

#include <hetra/runtime.hpp>

#include <array>
#include <optional>
#include <tuple>

#include "algebra.hpp"
#include "backends.hpp"
#include "part.hpp"

namespace hetra::dense {

struct Heading {
  const char* name = nullptr;
  double flops = 0;  // as for real numbers
  Index priority = 0;
  Reach reach = Reach::blas;
  std::optional<double> elements;      // that it moves, if not all that it is given
  std::optional<Buffer<Pivot>> after;  // it is skipped unless this was written
};

template <class T>
class Graph {
 public:
  explicit Graph(std::shared_ptr<detail::Backends> backends);

  // `body` gets an Algebra, and a Tile for each Use or Workspace. A vector is one column.
  template <class Body, class... Operands>
  void submit(const Heading& heading, Body body, const Operands&... operands) const {
    Task task;
    const std::tuple takers{task.add(operands)...};
    task.body = [body, takers](const Algebra<T>& algebra, const Tiles& tiles) {
      std::apply([&](const auto&... take) { body(algebra, take(tiles)...); }, takers);
    };
    submit_task(heading, std::move(task));
  }

  // Starts the copy of a finished part to the host, which would else wait until all has ended.
  void send_home(const Part<T>& part) const;

  // The ranks that have read this part will not need it again.
  void drop_copies(const Part<T>& part) const;

  // Whether any of it is distributed among several ranks.
  bool has_owners(const Part<T>& part) const;

  Runtime& runtime() const { return backends_->runtime(); }
  Part<T> matrix(Index rows, Index cols) const;
  Buffer<Pivot> numbers(Index count) const;

 private:
  struct Tiles {
    std::vector<Tile<T>> matrices;
    std::vector<Tile<T>> vectors;
    std::vector<Tile<Pivot>> numbers;
    Tile<T> work;
  };

  // All tasks have this one shape, so that the runtime's templates are compiled once.
  struct Task {
    auto add(const Use<Part<T>>& use) {
      matrices.push_back({use.data.stored.columns, use.mode});
      return [i = matrices.size() - 1, flip = use.data.is_adjoint](const Tiles& tiles) {
        return flip ? tiles.matrices[i].adjoint() : tiles.matrices[i];
      };
    }
    auto add(const Use<Buffer<T>>& use) {
      vectors.push_back({use.data, use.mode});
      return [i = vectors.size() - 1](const Tiles& tiles) { return tiles.vectors[i]; };
    }
    auto add(const Use<Buffer<Pivot>>& use) {
      numbers.push_back({use.data, use.mode});
      return [i = numbers.size() - 1](const Tiles& tiles) { return tiles.numbers[i]; };
    }
    // overwrite() of a whole Buffer is the runtime's.
    template <class Element>
    auto add(const Access<Element>& access) {
      return add(Use<Buffer<Element>>{access.buffer, access.mode});
    }
    auto add(Workspace size) {
      work = size;
      return [](const Tiles& tiles) { return tiles.work; };
    }

    std::vector<Access<T, 2>> matrices;
    std::vector<Access<T>> vectors;
    std::vector<Access<Pivot>> numbers;
    Workspace work;
    std::function<void(const Algebra<T>&, const Tiles&)> body;
  };

  void submit_task(const Heading& heading, Task task) const;

  std::shared_ptr<detail::Backends> backends_;
  std::array<std::string, 3> devices_;  // for on(), by Reach
};

}  // namespace hetra::dense
