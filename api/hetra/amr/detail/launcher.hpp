// Runs a kernel over the rows of a table: at once inside a CPU task, or as a launch on a device.
#pragma once

#include <hetra/amr/field.hpp>
#include <hetra/runtime.hpp>

#include <string>
#include <utility>
#include <vector>

namespace hetra::amr::detail {

struct Site {
  Runtime* runtime = nullptr;
  int index = 0;           // in its rank's Runtime::devices()
  std::string device;      // as on() takes it; empty for the CPU
  std::size_t budget = 0;  // as in its DeviceInfo
  int rank = -1;           // negative if the ranks do not share its work
  bool is_local = true;

  bool is_cpu() const { return device.empty(); }
  // Only its own rank runs a CPU's kernels, whereas all submit an accelerator's.
  bool needs_tables() const { return is_local || !is_cpu(); }
  std::pair<int, int> place() const { return {rank, index}; }

  // What writes it runs on this site's rank.
  template <class T>
  Buffer<T, 2> array(Extent<2> extent) const {
    const auto made = runtime->buffer<T>(extent);
    if (rank >= 0) runtime->distribute(made, Ownership<2>{{{{}, extent}, rank}});
    return made;
  }
};

// A row for each box that a kernel works on, so that boxes of any shapes share a launch.
class Table {
 public:
  Table() = default;
  Table(const Site& site, std::vector<int> values, Index columns);

  Index rows() const { return std::ssize(values_) / columns_; }
  View<const int, 2> view() const { return {values_.data(), {rows(), columns_}, {columns_, 1}}; }
  const Buffer<int, 2>& buffer() const { return buffer_; }

 private:
  std::vector<int> values_;
  Index columns_ = 1;
  Buffer<int, 2> buffer_;  // only for an accelerator
};

template <class T>
T on_host(const T& number) {
  return number;
}
template <class T>
View<T, 2> on_host(const FieldAccess<T>& access) {
  return access.field.view;
}

template <class T>
T on_device(const T& number) {
  return number;
}
inline auto on_device(const FieldAccess<const double>& access) { return in(access.field.buffer); }
inline auto on_device(const FieldAccess<double>& access) { return out(access.field.buffer); }

// `Code` is a portable body that takes the table after its indices, and `Code::whole` does all of
// the launch's work in plain loops. A simulated device runs that too.
template <class Code, int Rank, class... Args>
void launch(const Site& site, std::string_view name, Extent<Rank> range, Cost total,
            const Table& table, const Args&... args) {
  if (range.size() == 0) return;
  if (site.is_cpu()) return Code::whole(table.view(), on_host(args)...);
  const auto whole = [](Box<Rank> chunk, View<const int, 2> rows, decltype(on_host(args))... rest) {
    if (chunk.lo == Extent<Rank>{}) Code::whole(rows, rest...);
  };
  site.runtime->parallel_for(range, Kernel{name, Code{}, cpu(whole)}, in(table.buffer()),
                             on_device(args)..., on(site.device), cost(total));
}

}  // namespace hetra::amr::detail
