#include "shared_memory.hpp"

#include "misuse.hpp"

namespace hetra::test::cuda {

SharedMemory::SharedMemory(std::span<const AddressRange> arrays) {
  for (const AddressRange& range : arrays)
    arrays_.push_back({range, std::vector<History>(range.size)});
}

bool SharedMemory::access(std::uintptr_t address, std::size_t bytes, Access how, int thread) {
  for (Array& array : arrays_) {
    if (!array.range.holds(address, bytes)) continue;
    for (History& byte : std::span(array.bytes).subspan(address - array.range.begin, bytes))
      note(byte, how, static_cast<std::int16_t>(thread));
    return true;
  }
  return false;
}

void SharedMemory::note(History& byte, Access how, std::int16_t thread) const {
  if (how != Access::write && byte.last_written < block_began_)
    throw Misuse(
        "shared memory is written before it is read, which an index past the end of a reduced "
        "array breaks too: --hetra-check finds that");
  if (byte.period != period_) byte = {byte.last_written, period_};

  const auto is_other = [&](std::int16_t who) { return who != nobody && who != thread; };
  if (is_other(byte.writer) || (how != Access::read && is_other(byte.reader)) ||
      (how != Access::atomic && is_other(byte.updater))) {
    throw Misuse("a barrier comes between one thread's write to shared memory and another's use");
  }
  std::int16_t& who = how == Access::read    ? byte.reader
                      : how == Access::write ? byte.writer
                                             : byte.updater;
  who = is_other(who) ? several : thread;
  if (how == Access::write) byte.last_written = period_;
}

}  // namespace hetra::test::cuda
