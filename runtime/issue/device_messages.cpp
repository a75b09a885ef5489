#include "issue/device_messages.hpp"

#include <bit>

namespace hetra::detail {
namespace {

// It has to fit beside the buffers, whose budget leaves a tenth of the memory.
std::size_t room_for_blocks(const DeviceInfo& gpu) {
  return std::min(gpu.memory / 32, std::size_t{1} << 30);
}

}  // namespace

DeviceMessages::DeviceMessages(DeviceTable& devices, Stager& stager, DeviceId gpu)
    : stager_(stager), gpu_(gpu), device_(devices[gpu]), room_(room_for_blocks(device_.info())) {}

bool DeviceMessages::suits(const Need& need) const {
  const auto any_piece = [&](const auto& has) {
    return !pieces_where(*need.buffer, need.box, has).empty();
  };
  const auto gpu_lacks = [store = stager_.store(gpu_)](const Holders& holders) {
    return std::ranges::none_of(holders.places, [&](const Holder& holder) {
      return holder.replica != nullptr && holder.replica->store == store;
    });
  };
  if (!need.buffer->on_devices || any_piece(gpu_lacks)) return false;
  // The host often has a corner of a halo, which has been sent by itself.
  if (need.writes.empty())
    return any_piece([](const Holders& holders) { return holders.find(nullptr) == nullptr; });
  // What arrives will probably be read where the box's last value was. The first holder of that is
  // where it was written, so the host is a reader only if it comes later.
  return !any_piece([](const Holders& holders) {
    const Holder* const host = holders.find(nullptr);
    return host != nullptr && host != holders.places.data();
  });
}

DeviceMessages::Block DeviceMessages::block_for(const Need& need) {
  if (!suits(need)) return nullptr;
  const std::size_t size = std::bit_ceil(need.buffer->bytes(need.box));
  std::unique_ptr<Memory> memory;
  if (const std::scoped_lock lock(mutex_); auto kept = free_.extract(size))
    memory = std::move(kept.mapped());
  if (!memory && size <= room_) {
    try {
      memory = device_.allocate_for_messages(size);
    } catch (const DeviceError&) {
      memory = nullptr;  // The way through the host reports it, if the GPU is lost.
    }
    room_ = memory ? room_ - size : 0;
  }
  if (!memory) return nullptr;
  return {memory.release(), [this, size](Memory* used) {
            const std::scoped_lock lock(mutex_);
            free_.emplace(size, used);
          }};
}

void DeviceMessages::copy(const Need& need, Block block, Stager::Ended ended) {
  auto planned = [this, need, block = std::move(block), ended = std::move(ended)](
                     InstructionId id, std::exception_ptr error) {
    if (error) return ended(std::move(error));
    const Use& use = std::get<Use>(stager_.planner()[id].action);
    Copy copy = copy_between(*need.buffer, use.replicas.front(), use.replicas.front(), need.box);
    (need.writes.empty() ? copy.to : copy.from) = {.memory = block.get(),
                                                   .row_pitch = copy.row_bytes,
                                                   .plane_pitch = copy.row_bytes * copy.rows};
    stager_.issuer().issue(
        id, {.step = [this, copy](Done done) { device_.copy(copy, {}, std::move(done)); },
             .retired = [block, ended](const Retirement& step) { ended(step.outcome.error); }});
  };
  stager_.stage(gpu_, {need}, std::move(planned));
}

}  // namespace hetra::detail
