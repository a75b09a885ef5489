// The memory in which records wait to be written.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "trace/alarm.hpp"
#include "trace/records.hpp"

namespace hetra::detail {

struct LogBlock {
  static constexpr std::size_t capacity = 4094;  // so that it takes 32 KiB

  std::atomic<std::size_t> filled;
  std::atomic<LogBlock*>
      next;  // in a log, where it also says that `filled` is final, or in the pool
  std::array<Word, capacity> words;
};

// Holds at most `backlog` blocks, and one more for each thread.
class BlockPool {
 public:
  static constexpr std::size_t backlog = (std::size_t{128} << 20) / sizeof(LogBlock);

  explicit BlockPool(Alarm& writer) : writer_(writer) { grow(); }

  // A thread's first, which is no part of the backlog.
  LogBlock& take();
  // Waits for the writer if the backlog is full. Null if the writer has finished for good.
  LogBlock* take_next();
  // Takes no lock, which a thread that a signal has stopped might hold.
  void give_back(LogBlock& block);

 private:
  // One huge page, since faults on small ones would cost more than the recording does.
  struct alignas(2 << 20) Slab {
    std::array<LogBlock, (2 << 20) / sizeof(LogBlock)> blocks;
  };
  struct FreeSlab {
    void operator()(Slab* slab) const;
  };

  void grow();

  Alarm& writer_;
  std::mutex mutex_;  // one thread pops at a time, so the list's head cannot come back unnoticed
  std::vector<std::unique_ptr<Slab, FreeSlab>> slabs_;
  std::size_t carved_ = 0;  // of the last slab
  std::atomic<LogBlock*> free_{nullptr};
  std::atomic<std::size_t> unwritten_{0};
};

// The records of one thread, which the writer reads without disturbing it.
class Log {
 public:
  explicit Log(BlockPool& pool) : pool_(pool), tail_(&pool.take()), head_(tail_) {}

  // For the thread: room for a record, which counts once it is committed.
  Word* reserve(std::size_t words) {
    if (filled_ + words > LogBlock::capacity) [[unlikely]] {
      turn_block();
    }
    return &tail_->words[filled_];
  }
  void commit(std::size_t words) {
    tail_->filled.store(filled_ += words, std::memory_order_release);
  }

  // For the writer: the oldest record, or null.
  Word* front() { return read_ < readable_ || look_further() ? &head_->words[read_] : nullptr; }
  void pop(std::size_t words) { read_ += words; }

 private:
  void turn_block();
  bool look_further();

  BlockPool& pool_;
  LogBlock* tail_;
  std::size_t filled_ = 0;

  alignas(64) LogBlock* head_;
  std::size_t read_ = 0;
  std::size_t readable_ = 0;
};

}  // namespace hetra::detail
