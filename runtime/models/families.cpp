#include "models/families.hpp"

#include <cmath>

#include "models/identity.hpp"

namespace hetra::detail {
namespace {

// A program that invents a name for every task would otherwise fill the memory and the cache.
constexpr std::size_t most_kernels = 512;

// A new size starts from the nearest known one, which saves exploring at every size of a kernel
// whose range grows or shrinks. Times are for each unit of cost, so they carry over.
void borrow_from_neighbour(const std::map<SizeClass, Family>& families, SizeClass size, Form form,
                           Family& family) {
  const Family* nearest = nullptr;
  int least = 6;
  for (const auto& [other_size, other] : families) {
    const int cost_steps = std::abs(other_size.cost - size.cost);
    const int distance = cost_steps + std::abs(other_size.bytes - size.bytes);
    if (other.launches == 0 || cost_steps == 0 || distance > least) continue;
    least = distance;
    nearest = &other;
  }
  if (nearest == nullptr) return;
  for (const DeviceId device : DeviceSet::first(family.trails.size())) {
    const DeviceModel& from = nearest->model[device];
    family.model[device] = {from.anchor, from.time, 0, from.others, from.overhead};
    // A task has no range to show how well it fills a device, so the new size must prove itself.
    family.model[device].samples = form == Form::kernel ? from.samples : std::min(from.samples, 1);
    family.model[device].age = from.age + 4;  // so that a first measurement overrules it
  }
}

}  // namespace

void Families::load_links() {
  const ModelFile file = cache_.load(links_file);
  for (const DeviceId device : DeviceSet::first(devices_.size())) {
    const auto stored = file.links.find(hardware_name(devices_[index_of(device)]));
    if (links_[device] != nullptr && stored != file.links.end()) *links_[device] = stored->second;
  }
}

Families::Kernel& Families::kernel_of(const Submission& submission) {
  if (kernels_.empty()) load_links();
  std::tuple<const void*, const void*, std::string_view> key{
      submission.type, submission.call.opencl_source.text.data(), kernel_name(submission)};
  auto found = kernels_.find(key);
  const bool is_surplus = found == kernels_.end() && kernels_.size() >= most_kernels;
  if (is_surplus) found = kernels_.find(key = {submission.type, nullptr, "(others)"});
  if (found != kernels_.end()) return found->second;

  Kernel& kernel = kernels_[Key(key)];
  kernel.name = std::get<2>(key);
  for (const DeviceInfo& device : devices_)
    kernel.variants.push_back(variant_name(submission, device));
  if (!is_surplus) {
    kernel.digest = kernel_digest(submission);
    kernel.stored = cache_.load(kernel.digest);
  }
  return kernel;
}

bool Families::restore(const Kernel& kernel, SizeClass size, Family& family) const {
  for (const DeviceId device : DeviceSet::first(devices_.size())) {
    const auto found = kernel.stored.models.find({size, hardware_name(devices_[index_of(device)])});
    if (found == kernel.stored.models.end()) continue;
    const ModelEntry& entry = found->second;
    family.model[device] = entry.model;
    family.model.returned.restore(entry.returned);
    family.model.returning.restore(entry.returning);
    family.stored_launches = std::max(family.stored_launches, entry.launches);
  }
  return family.stored_launches > 0;
}

Family& Families::of(const Submission& submission, double cost, double bytes) {
  Kernel& kernel = kernel_of(submission);
  const SizeClass size{static_cast<int>(std::floor(2 * std::log2(cost))), std::ilogb(bytes + 1)};
  const auto [entry, is_new] = kernel.families.try_emplace(size, count_, devices_);
  Family& family = entry->second;
  if (!is_new) return family;
  ++count_;
  if (!restore(kernel, size, family)) {
    borrow_from_neighbour(kernel.families, size, submission.form, family);
  }
  family.model.refit();
  family.account.name = kernel.name;
  family.account.devices.resize(devices_.size());
  return family;
}

std::vector<const Family*> Families::all() const {
  std::vector<const Family*> families(count_);
  for (const auto& [key, kernel] : kernels_) {
    for (const auto& [size, family] : kernel.families) families[family.id] = &family;
  }
  return families;
}

ModelFile Families::update_for(const Kernel& kernel) const {
  ModelFile update{kernel.name};
  for (const auto& [size, family] : kernel.families) {
    if (family.launches == 0) continue;
    for (const DeviceId device : DeviceSet::first(devices_.size())) {
      if (!family.model[device].known()) continue;
      update.models[{size, hardware_name(devices_[index_of(device)])}] = {
          std::string(kernel.variants[device]),
          family.cost,
          family.cost * family.model.time_of(device, {0, 1, family.items}),
          family.launches,
          family.model.returned.value(),
          family.model.returning.value(),
          family.model[device]};
    }
  }
  return update;
}

void Families::save() {
  if (cache_.folder().empty() || kernels_.empty()) return;
  for (const auto& [key, kernel] : kernels_) {
    const ModelFile update = update_for(kernel);
    if (!kernel.digest.empty() && !update.models.empty()) cache_.merge(kernel.digest, update);
  }
  ModelFile update;
  for (const DeviceId device : DeviceSet::first(devices_.size())) {
    const LinkModel* link = links_[device];
    if (link != nullptr && link->measured())
      update.links[hardware_name(devices_[index_of(device)])] = *link;
  }
  if (!update.links.empty()) cache_.merge(links_file, update);
}

}  // namespace hetra::detail
