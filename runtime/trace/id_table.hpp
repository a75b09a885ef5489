#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "support/task_id.hpp"

namespace hetra::detail {

// Values by TaskId. Pending ids are nearly consecutive, so their low bits are a perfect hash, and
// a removed value serves the next id with its memory; std::unordered_map took a fifth of the
// writer's time. `Value::reset()` makes one as new.
template <class Value>
class IdTable {
 public:
  Value* find(TaskId id) {
    Node* node = *link_to(id);
    return node != nullptr ? &node->value : nullptr;
  }

  Value& operator[](TaskId id) {
    if (Value* value = find(id)) return *value;
    if (spare_ == nullptr) add_spare();
    Node& node = *std::exchange(spare_, spare_->next);
    node.id = id;
    node.next = std::exchange(bucket(id), &node);
    return node.value;
  }

  // It must be there.
  void erase(TaskId id) {
    Node*& link = *link_to(id);
    Node& node = *std::exchange(link, link->next);
    node.id = 0;
    node.value.reset();
    node.next = std::exchange(spare_, &node);
  }

  template <class Visit>
  void for_each(const Visit& visit) {
    for (Node& node : nodes_) {
      if (node.id != 0) visit(node.id, node.value);
    }
  }

 private:
  struct Node {
    TaskId id = 0;
    Node* next = nullptr;
    Value value;
  };

  Node*& bucket(TaskId id) { return buckets_[id & (buckets_.size() - 1)]; }
  Node** link_to(TaskId id) {
    Node** link = &bucket(id);
    while (*link != nullptr && (*link)->id != id) link = &(*link)->next;
    return link;
  }

  // Only when every node is in use.
  void add_spare() {
    if (nodes_.size() == buckets_.size()) {
      buckets_.assign(2 * nodes_.size(), nullptr);
      for (Node& node : nodes_) node.next = std::exchange(bucket(node.id), &node);
    }
    spare_ = &nodes_.emplace_back();
  }

  std::deque<Node> nodes_;
  std::vector<Node*> buckets_ = std::vector<Node*>(256);
  Node* spare_ = nullptr;
};

}  // namespace hetra::detail
