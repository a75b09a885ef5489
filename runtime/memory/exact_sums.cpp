#include "memory/exact_sums.hpp"

#include <algorithm>
#include <cmath>

#include "memory/buffer_state.hpp"
#include "memory/host_box.hpp"
#include "support/two_sum.hpp"

namespace hetra::detail {
namespace {

// Shewchuk's growing of an expansion.
void grow(std::vector<double>& parts, double term) {
  std::size_t kept = 0;
  for (const double part : parts) {
    const auto [sum, error] = two_sum(term, part);
    if (error != 0) parts[kept++] = error;
    term = sum;
  }
  parts.resize(kept);
  parts.push_back(term);
}

double rounded(const std::vector<double>& parts) {
  double total = parts.back();
  for (std::size_t next = parts.size() - 1; next-- > 0;) {
    const auto [sum, error] = two_sum(total, parts[next]);
    total = sum;
    if (error == 0) continue;
    // If this was a tie, the parts that are still smaller decide it.
    const bool leans_further = next > 0 && (error < 0) == (parts[next - 1] < 0);
    return leans_further && (sum + 2 * error) - sum == 2 * error ? sum + 2 * error : sum;
  }
  return total;
}

template <class Real>
void add_to_buffer(BufferHeader& header, Real* elements, const Real* terms, Index count) {
  auto& buffer = static_cast<BufferState&>(header);
  const std::uint64_t epoch = buffer.last_epoch.load(std::memory_order_relaxed);
  if (!buffer.sums || buffer.sums->epoch != epoch)
    buffer.sums =
        std::make_unique<ExactSums>(buffer.span_bytes() / sizeof(Real), sizeof(Real), epoch);
  buffer.sums->add(elements - reinterpret_cast<Real*>(buffer.host), elements, terms, count);
}

}  // namespace

ExactSums::ExactSums(Index size, std::size_t real_bytes, std::uint64_t own_epoch)
    : epoch(own_epoch), page_size_(std::clamp<Index>(size, 1, 256)), real_bytes_(real_bytes) {}

void ExactSums::forget(std::size_t begin, std::size_t end) {
  const auto last = static_cast<Index>(end / real_bytes_);
  for (auto position = static_cast<Index>(begin / real_bytes_); position < last;) {
    const Index stop = std::min(last, (position / page_size_ + 1) * page_size_);
    const auto page = pages_.find(position / page_size_);
    for (; page != pages_.end() && position < stop; ++position) {
      page->second[static_cast<std::size_t>(position % page_size_)] = {};
      expansions_.erase(position);
    }
    position = stop;
  }
}

void ExactSums::add(Index position, Pair& sum, double term) {
  const auto [high, error] = two_sum(sum.high, term);
  const auto [low, rest] = two_sum(sum.low, error);
  const bool is_long = !expansions_.empty() && expansions_.contains(position);
  if (!std::isfinite(high)) {
    sum = {high, 0};
    expansions_.erase(position);
  } else if (rest == 0 && !is_long) {
    const auto [total, dropped] = two_sum(high, low);
    sum = {total, dropped};
  } else {
    std::vector<double>& parts = expansions_[position];
    if (!is_long) parts = {sum.low, sum.high};
    grow(parts, term);
    sum = {rounded(parts), 0};
  }
}

template <class Real>
void ExactSums::add(Index position, Real* elements, const Real* terms, Index count) {
  for (Index at = 0; at < count;) {
    const Index number = (position + at) / page_size_;
    const Index first = number * page_size_ - position;
    const Index stop = std::min(count, first + page_size_);
    auto page = pages_.find(number);
    // Most reductions add one copy to zeros, which drops nothing.
    for (; page == pages_.end() && at < stop && (elements[at] == 0 || terms[at] == 0); ++at)
      elements[at] += terms[at];
    if (at == stop) continue;
    if (page == pages_.end()) page = pages_.try_emplace(number, page_size_).first;
    for (; at < stop; ++at) {
      Pair& sum = page->second[static_cast<std::size_t>(at - first)];
      if (static_cast<Real>(sum.high) != elements[at]) {
        // Something else has written the element since.
        sum = {elements[at], 0};
        if (!expansions_.empty()) expansions_.erase(position + at);
      }
      add(position + at, sum, terms[at]);
      elements[at] = static_cast<Real>(sum.high);
    }
  }
}

void forget_remainders(const AccessRecord& access) {
  if (!writes(access.mode) || access.mode == Mode::reduce || access.box.empty()) return;
  BufferState& buffer = state_of(access);
  const std::scoped_lock lock(buffer.mutex);
  if (!buffer.sums) return;
  const HostBox memory(buffer.host, buffer.strides, buffer.element_size, access.box);
  for (std::size_t done = 0; done < memory.size(); done += memory.run()) {
    const auto begin = static_cast<std::size_t>(memory.at(done) - buffer.host);
    buffer.sums->forget(begin, begin + memory.run());
  }
}

void add_exactly(BufferHeader& buffer, float* elements, const float* terms, Index count) {
  add_to_buffer(buffer, elements, terms, count);
}

void add_exactly(BufferHeader& buffer, double* elements, const double* terms, Index count) {
  add_to_buffer(buffer, elements, terms, count);
}

}  // namespace hetra::detail
