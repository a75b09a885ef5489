#include "issue/device_spaces.hpp"

#include <filesystem>

namespace hetra::detail {
namespace {

class DeviceSpace final : public MemorySpace {
 public:
  DeviceSpace(DeviceTable& devices, DeviceId id, Tracer* tracer)
      : devices_(devices), id_(id), tracer_(tracer) {}

  std::string name() const override { return device().info().id(); }
  std::size_t budget() override { return devices_.budget(id_); }
  std::size_t largest_allocation() const override { return device().info().largest_allocation; }
  bool reaches(DeviceId peer) const override { return device().reaches(devices_[peer]); }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return device().allocate(bytes); }

  void note_usage(std::size_t bytes) override {
    if (tracer_ != nullptr) tracer_->record(traced::Memory{number_of(id_), bytes});
  }
  void note_eviction(const Replica& replica) override {
    if (tracer_ != nullptr)
      tracer_->record(
          traced::Eviction{traced_name(*replica.buffer), number_of(id_), replica.bytes()});
  }

 private:
  Device& device() const { return devices_[id_]; }

  DeviceTable& devices_;
  const DeviceId id_;
  Tracer* const tracer_;
};

}  // namespace

std::vector<std::unique_ptr<MemorySpace>> spaces_of(DeviceTable& devices, Tracer* tracer) {
  std::vector<std::unique_ptr<MemorySpace>> spaces;
  spaces.reserve(devices.size());
  for (const DeviceId id : devices.all())
    spaces.push_back(id == devices.cpu() ? nullptr
                                         : std::make_unique<DeviceSpace>(devices, id, tracer));
  return spaces;
}

traced::BufferName traced_name(const BufferState& buffer) {
  // Without its folders, which would fill a slice's label and say nothing to another reader.
  const std::string file = std::filesystem::path(buffer.where.file).filename();
  return {buffer.id, buffer.bytes(buffer.box()),
          describe(buffer, {file.c_str(), buffer.where.line})};
}

}  // namespace hetra::detail
