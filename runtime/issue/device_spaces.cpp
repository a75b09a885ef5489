#include "issue/device_spaces.hpp"

#include <filesystem>

namespace hetra::detail {
namespace {

class DeviceSpace final : public MemorySpace {
 public:
  DeviceSpace(DeviceTable& devices, int index, Tracer* tracer)
      : devices_(devices), index_(index), tracer_(tracer) {}

  std::string name() const override { return device().info().id(); }
  std::size_t budget() override { return devices_.budget(index_); }
  std::size_t largest_allocation() const override { return device().info().largest_allocation; }
  bool reaches(DeviceId peer) const override { return device().reaches(devices_[peer]); }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override { return device().allocate(bytes); }

  void note_usage(std::size_t bytes) override {
    if (tracer_ != nullptr) tracer_->record(traced::Memory{index_, bytes});
  }
  void note_eviction(const Replica& replica) override {
    if (tracer_ != nullptr)
      tracer_->record(traced::Eviction{traced_name(*replica.buffer), index_, replica.bytes()});
  }

 private:
  Device& device() const { return devices_[index_]; }

  DeviceTable& devices_;
  const int index_;
  Tracer* const tracer_;
};

}  // namespace

std::vector<std::unique_ptr<MemorySpace>> spaces_of(DeviceTable& devices, Tracer* tracer) {
  std::vector<std::unique_ptr<MemorySpace>> spaces;
  spaces.reserve(static_cast<std::size_t>(devices.size()));
  for (int i = 0; i < devices.size(); ++i)
    spaces.push_back(i == devices.cpu() ? nullptr
                                        : std::make_unique<DeviceSpace>(devices, i, tracer));
  return spaces;
}

traced::BufferName traced_name(const BufferState& buffer) {
  // Without its folders, which would fill a slice's label and say nothing to another reader.
  const std::string file = std::filesystem::path(buffer.where.file).filename();
  return {buffer.id, buffer.bytes(buffer.box()),
          describe(buffer, {file.c_str(), buffer.where.line})};
}

}  // namespace hetra::detail
