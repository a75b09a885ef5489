#include "trace/blocks.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <thread>

namespace hetra::detail {

void BlockPool::FreeSlab::operator()(Slab* slab) const { std::free(slab); }

void BlockPool::grow() {
  void* memory = std::aligned_alloc(alignof(Slab), sizeof(Slab));
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, sizeof(Slab), MADV_HUGEPAGE);
  slabs_.emplace_back(new (memory) Slab);
  carved_ = 0;
}

LogBlock& BlockPool::take() {
  const std::scoped_lock lock(mutex_);
  LogBlock* block = free_.load();
  while (block != nullptr && !free_.compare_exchange_weak(block, block->next.load())) {
  }
  if (block == nullptr) {
    if (carved_ == slabs_.back()->blocks.size()) grow();
    block = &slabs_.back()->blocks[carved_++];
  }
  block->filled.store(0, std::memory_order_relaxed);
  block->next.store(nullptr, std::memory_order_relaxed);
  return *block;
}

LogBlock* BlockPool::take_next() {
  using namespace std::chrono_literals;
  for (;; std::this_thread::sleep_for(200us)) {
    if (writer_.is_finished()) return nullptr;
    const std::size_t unwritten = unwritten_.load();
    if (unwritten >= backlog - backlog / 8) writer_.ring();
    if (unwritten < backlog) break;
  }
  ++unwritten_;
  return &take();
}

void BlockPool::give_back(LogBlock& block) {
  LogBlock* head = free_.load();
  do {
    block.next.store(head, std::memory_order_relaxed);
  } while (!free_.compare_exchange_weak(head, &block));
  --unwritten_;
}

void Log::turn_block() {
  filled_ = 0;
  // Without a writer the process is ending, and no one will read what is overwritten.
  if (LogBlock* next = pool_.take_next()) {
    tail_->next.store(next, std::memory_order_release);
    tail_ = next;
  }
}

bool Log::look_further() {
  for (;;) {
    LogBlock* const next = head_->next.load(std::memory_order_acquire);
    readable_ = head_->filled.load(std::memory_order_acquire);
    if (read_ < readable_) return true;
    if (next == nullptr) return false;
    pool_.give_back(*head_);
    head_ = next;
    read_ = 0;
  }
}

}  // namespace hetra::detail
