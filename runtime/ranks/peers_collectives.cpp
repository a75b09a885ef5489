// Values that all ranks pass to each other, in log P rounds of messages.
#include <algorithm>

#include "ranks/bytes.hpp"
#include "ranks/peers.hpp"
#include "ranks/rank_tree.hpp"

namespace hetra::detail {

// Each round doubles the run of following ranks whose values this one knows.
std::vector<std::string> Peers::all_gather(std::string own) {
  if (!are_real_) return transport_.all_gather(own);
  std::vector<std::string> values{std::move(own)};
  const int size = ranks();
  for (int known = 1; known < size; known *= 2) {
    std::string received;
    for (int i = 0; i < std::min(known, size - known); ++i) received += with_size(values[i]);
    const MessageQueue::Key key = journal_.new_key();
    queue_.send_text((rank() + size - known) % size, key, {}, std::move(received));
    const std::string answer = receive_text((rank() + known) % size, key);
    for (std::string_view rest = answer; !rest.empty();) values.emplace_back(take_sized(rest));
  }
  std::ranges::rotate(values, values.end() - rank());
  return values;
}

std::string Peers::all_combine(std::string own, Combine combine) {
  const int size = ranks();
  for (int known = 1; are_real_ && known < size; known *= 2) {
    const MessageQueue::Key key = journal_.new_key();
    queue_.send_text((rank() + size - known) % size, key, {}, own);
    own = combine(own, receive_text((rank() + known) % size, key));
  }
  return own;
}

std::string Peers::all_reduce(std::string own, Combine combine) {
  if (!are_real_) return own;
  const TreePlace place(rank(), ranks());
  const MessageQueue::Key up = journal_.new_key();
  const MessageQueue::Key down = journal_.new_key();
  for (const int child : place.children()) own = combine(own, receive_text(child, up));
  if (const std::optional<int> parent = place.parent()) {
    queue_.send_text(*parent, up, {}, std::move(own));
    own = receive_text(*parent, down);
  }
  for (const int child : place.children()) queue_.send_text(child, down, {}, own);
  poll();
  return own;
}

// Bruck's way: each round takes a value as far as one binary digit of its remaining distance says.
BytesByRank Peers::all_to_all(BytesByRank own) {
  struct Travelling {
    int from;
    int to;
    std::string bytes;
  };
  std::vector<Travelling> held;
  for (auto& [to, bytes] : own) held.push_back({rank(), to, std::move(bytes)});
  const int size = ranks();
  for (int hop = 1; are_real_ && hop < size; hop *= 2) {
    std::string leaving;
    std::erase_if(held, [&](const Travelling& value) {
      if (((value.to + size - rank()) % size & hop) == 0) return false;
      leaving.append(bytes_of(value.from))
          .append(bytes_of(value.to))
          .append(with_size(value.bytes));
      return true;
    });
    const MessageQueue::Key key = journal_.new_key();
    queue_.send_text((rank() + hop) % size, key, {}, std::move(leaving));
    const std::string arrived = receive_text((rank() + size - hop) % size, key);
    for (std::string_view rest = arrived; !rest.empty();)
      held.push_back({take<int>(rest), take<int>(rest), std::string(take_sized(rest))});
  }
  BytesByRank received;
  for (Travelling& value : held) {
    if (value.to == rank()) received.emplace(value.from, std::move(value.bytes));
  }
  return received;
}

}  // namespace hetra::detail
