#include "job.hpp"

#include <hetra/amr/detail/stencil_code.hpp>

#include <algorithm>
#include <memory>

namespace hetra::amr {

detail::Table::Table(const Site& site, std::vector<int> values, Index columns)
    : values_(std::move(values)), columns_(columns) {
  if (site.is_cpu() || values_.empty()) return;
  buffer_ = site.array<int>({rows(), columns});
  site.runtime->submit(
      "describe boxes", [copy = values_](View<int, 2> to) { std::ranges::copy(copy, to.data()); },
      hetra::overwrite(buffer_), priority(3));
}

std::size_t Job::use(const Array& array, Mode mode) {
  accesses_.push_back({array, mode});
  return accesses_.size() - 1;
}

void Job::submit(std::string_view name, Cost total, int urgency,
                 std::function<void(Fields)> body) && {
  if (!site_.is_cpu()) {
    std::vector<Field> fields;
    fields.reserve(accesses_.size());
    for (const auto& access : accesses_) fields.push_back({.buffer = access.buffer});
    return body(fields);
  }
  const auto run = [body = std::move(body)](const auto& views) {
    std::vector<Field> fields;
    fields.reserve(views.size());
    for (const View<double, 2>& view : views) fields.push_back({.view = view});
    body(fields);
  };
  site_.runtime->submit(name, run, accesses_, cost(total), priority(urgency));
}

Field Workspace::take(Index components, Index cells) {
  if (site_.is_cpu()) {
    // A body never waits, so a thread has one workspace at a time.
    thread_local std::vector<std::vector<double>> memory;
    if (taken_ == memory.size()) memory.emplace_back();
    std::vector<double>& own = memory[taken_++];
    const auto size = static_cast<std::size_t>(components * cells);
    own.resize(std::max(own.size(), size + detail::vector_length));
    void* start = own.data();
    std::size_t room = own.size() * sizeof(double);
    std::align(detail::vector_length * sizeof(double), size * sizeof(double), start, room);
    return {.view = {static_cast<double*>(start), {components, cells}, {cells, 1}}};
  }
  const Extent<2> extent{components, cells};
  in_use_.resize(kept_.size() + 1);
  std::size_t free = 0;
  while (free < kept_.size() && (in_use_[free] || kept_[free].extent() != extent)) ++free;
  if (free == kept_.size()) kept_.push_back(site_.array<double>(extent));
  in_use_[free] = true;
  return {.buffer = kept_[free]};
}

}  // namespace hetra::amr
