// Eliminating a vertex joins all of its neighbours. Such a clique is stored as one list, under the
// vertex's number, and degrees are bounded from above as by Amestoy, Davis and Duff (1996).
#include <algorithm>
#include <cmath>
#include <queue>

#include "preconditioners/orderings.hpp"

namespace hetra::sparse {
namespace {

// Past this many visits, the factors are too large to be kept whole in any order.
constexpr Index most_visits = 100'000'000;

class Elimination {
 public:
  Elimination(const Pattern& pattern, const Order& place_of)
      : vertices_(static_cast<std::size_t>(pattern.rows())) {
    for (std::int32_t row = 0; row < pattern.rows(); ++row) {
      for (const std::int32_t column : pattern.row(row)) {
        if (place_of[column] == row) continue;
        vertices_[row].neighbours.push_back(place_of[column]);
        vertices_[place_of[column]].neighbours.push_back(row);
      }
    }
    for (Vertex& vertex : vertices_) {
      std::ranges::sort(vertex.neighbours);
      vertex.neighbours.erase(std::ranges::unique(vertex.neighbours).begin(),
                              vertex.neighbours.end());
      vertex.degree = std::ssize(vertex.neighbours);
    }
    // A hub would be visited by nearly every step, so it is set aside for the end.
    const Index most_degree = 50 + 3 * static_cast<Index>(std::sqrt(vertices_.size()));
    const auto is_hub = [&](std::int32_t at) { return vertices_[at].degree > most_degree; };
    for (std::int32_t at = 0; Vertex & vertex : vertices_) {
      std::erase_if(vertex.neighbours, is_hub);
      if (!is_hub(at)) queue_.emplace(vertex.degree, at);
      ++at;
    }
  }

  Order run() && {
    Order order;
    while (!queue_.empty() && visits_ < most_visits + 10 * std::ssize(vertices_)) {
      const auto [degree, at] = queue_.top();
      queue_.pop();
      if (vertices_[at].is_eliminated || degree != vertices_[at].degree) continue;
      order.push_back(at);
      eliminate(at);
    }
    const auto eliminated = std::ssize(order);
    for (std::int32_t at = 0; at < std::ssize(vertices_); ++at) {
      if (!vertices_[at].is_eliminated) order.push_back(at);
    }
    std::ranges::stable_sort(order.begin() + eliminated, order.end(), {},
                             [&](std::int32_t at) { return vertices_[at].degree; });
    return order;
  }

 private:
  struct Vertex {
    std::vector<std::int32_t> neighbours;  // once it is eliminated, the members of its clique
    std::vector<std::int32_t> cliques;     // that it belongs to
    Index degree = 0;  // once it is eliminated, its members outside the newest clique
    std::int32_t last_seen_by = -1;
    bool is_eliminated = false;
  };

  void eliminate(std::int32_t pivot) {
    Vertex& own = vertices_[pivot];
    own.is_eliminated = true;
    own.last_seen_by = pivot;
    std::vector<std::int32_t> members;
    const auto take_from = [&](Vertex& list) {
      for (const std::int32_t at : std::exchange(list.neighbours, {})) {
        if (std::exchange(vertices_[at].last_seen_by, pivot) != pivot) members.push_back(at);
      }
    };
    take_from(own);
    for (const std::int32_t clique : std::exchange(own.cliques, {})) take_from(vertices_[clique]);

    for (const std::int32_t member : members) {
      for (const std::int32_t at : vertices_[member].cliques) {
        Vertex& clique = vertices_[at];
        if (std::exchange(clique.last_seen_by, pivot) != pivot)
          clique.degree = std::ssize(clique.neighbours);
        --clique.degree;
      }
    }
    for (const std::int32_t at : members) {
      Vertex& member = vertices_[at];
      std::erase_if(member.neighbours,
                    [&](std::int32_t other) { return vertices_[other].last_seen_by == pivot; });
      // A clique that lies within the new one adds nothing.
      std::erase_if(member.cliques,
                    [&](std::int32_t other) { return vertices_[other].degree <= 0; });
      visits_ += 1 + std::ssize(member.neighbours) + std::ssize(member.cliques);
      const Index before = member.degree;
      member.degree = std::ssize(member.neighbours) + std::ssize(members) - 1;
      for (const std::int32_t clique : member.cliques) member.degree += vertices_[clique].degree;
      member.cliques.push_back(pivot);
      if (member.degree != before) queue_.emplace(member.degree, at);
    }
    own.neighbours = std::move(members);
  }

  using Candidate = std::pair<Index, std::int32_t>;

  std::vector<Vertex> vertices_;
  Index visits_ = 0;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue_;
};

}  // namespace

Order minimum_degree(const Pattern& pattern, const Order& place_of) {
  return Elimination(pattern, place_of).run();
}

}  // namespace hetra::sparse
